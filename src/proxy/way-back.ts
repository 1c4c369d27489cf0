import type { Addressed } from '../config/addressing.ts'
import { urlHost } from '../model/http.ts'
import type { DependencySettings } from '../model/settings.ts'
import type { WayBack } from './links.ts'
import type { Turn } from './turn.ts'

const AUTHORITY = /^[\w.:[\]-]+$/

/** How this caller can reach `target` again: the way it came, if that leads there, or else by the path prefix. */
export function wayBack(
  turn: Turn,
  { dependency, via, authority }: Addressed,
  target: DependencySettings,
  mainPort: number,
): WayBack {
  const { localAddress = '127.0.0.1', localPort } = turn.line.socket
  const localHost = urlHost(localAddress)
  const named = AUTHORITY.test(authority ?? '') ? authority : `${localHost}:${localPort}`
  const prefix = `/${target.name}`
  const byPrefix = `http://${localHost}:${mainPort}${prefix}`
  if (via === 'prefix') return { url: `http://${named}${prefix}`, path: prefix }
  if (target.name !== dependency.name) return { url: byPrefix, path: null }
  if (via === 'port') return { url: `http://${named}`, path: '' }
  // Only a caller that uses Outrigger as its HTTP proxy would come back here for the vendor's name with http://.
  const usesProxy = !turn.target.startsWith('/')
  return { url: usesProxy ? `http://${named}${target.basePath}` : byPrefix, path: target.basePath }
}
