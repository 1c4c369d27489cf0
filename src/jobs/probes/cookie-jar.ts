/**
 * The cookies of one walk through a flow (RFC 6265, 5.3 and 5.4). A probe often reaches the application on loopback,
 * behind its public name and its TLS. So `Secure` holds only for a cookie that came over TLS, and one for another
 * `Domain` stays with the host that set it.
 */

import { createRequire } from 'node:module'
import type { Cookie } from 'undici'
import { type HeaderList, headerPairs, isNamed } from '../../model/headers.ts'

/** undici's entry point would also load fetch and much else: 10 MB of an idle sidecar. */
function parseCookie(line: string): Cookie | null {
  return createRequire(import.meta.url)('undici/lib/web/cookies/index.js').parseCookie(line)
}

interface Kept {
  readonly pair: string
  /** With a leading dot if it covers the hosts below. */
  readonly host: string
  readonly path: string
  readonly needsTls: boolean
}

function hostFits(host: string, { hostname }: URL): boolean {
  return host.startsWith('.') ? `.${hostname}`.endsWith(host) : hostname === host
}

function pathFits(path: string, { pathname }: URL): boolean {
  return pathname === path || pathname.startsWith(path.endsWith('/') ? path : `${path}/`)
}

export class CookieJar {
  private readonly cookies = new Map<string, Kept>()

  keep(url: URL, headers: HeaderList, nowMs: number): void {
    for (const [header, line] of headerPairs(headers)) {
      // The parser skips a negative Max-Age, which some frameworks send to delete a cookie.
      const cookie = isNamed(header, 'set-cookie') && parseCookie(line.replace(/(?<=;\s*max-age=)-\d+/i, '0'))
      if (!cookie || cookie.name === '') continue
      const host = cookie.domain && hostFits(`.${cookie.domain}`, url) ? `.${cookie.domain}` : url.hostname
      const path = cookie.path ?? (url.pathname.replace(/\/[^/]*$/, '') || '/')
      const key = `${cookie.name};${host.replace(/^\./, '')};${path}`
      const needsTls = cookie.secure === true && url.protocol === 'https:'
      const isOver = cookie.maxAge === undefined ? Number(cookie.expires) <= nowMs : cookie.maxAge === 0
      if (isOver) this.cookies.delete(key)
      else this.cookies.set(key, { pair: `${cookie.name}=${cookie.value}`, host, path, needsTls })
    }
  }

  /** `name=value` for each cookie that goes to `url`, longest path first. */
  pairsFor(url: URL): string[] {
    return [...this.cookies.values()]
      .filter(({ host, path }) => hostFits(host, url) && pathFits(path, url))
      .filter(({ needsTls }) => !needsTls || url.protocol === 'https:')
      .sort((a, b) => b.path.length - a.path.length)
      .map(({ pair }) => pair)
  }
}
