/** What an answer's head says about where it ends, and about its connection. */
import { type HeaderList, headerPairs, headerValue, isNamed } from '../model/headers.ts'
import type { Head } from '../wire/message-reader.ts'

/** Closing this long before the dependency would keeps a request from meeting a connection that is just closing. */
const KEEP_ALIVE_MARGIN_MS = 1000

/** A transfer coding that llhttp does not undo belongs to this hop alone. The caller would take its bytes for the body. */
export function hasUnknownCoding({ headers, runsUntilClose }: Head): boolean {
  const codings = headerValue(headers, 'transfer-encoding')
  if (codings === undefined || /^identity(, identity)*$/i.test(codings)) return false
  return runsUntilClose || (codings !== 'chunked' && !onlySaysChunked(headers))
}

/** A line that is said twice counts once. */
function onlySaysChunked(headers: HeaderList): boolean {
  return headerPairs(headers).every(([name, value]) => !isNamed(name, 'transfer-encoding') || /^chunked$/i.test(value))
}

export function keepsConnection({ status, keepsAlive, isHttp11, headers }: Head, method: string): boolean {
  // llhttp judges before it is told that an answer to HEAD needs no length.
  if (!keepsAlive) return method === 'HEAD' && isHttp11 && !/close/i.test(headerValue(headers, 'connection') ?? '')
  if (status !== 204 && status !== 304) return true
  // One that states a body may yet send it.
  return (
    !(Number(headerValue(headers, 'content-length')) > 0) && headerValue(headers, 'transfer-encoding') === undefined
  )
}

/** How long the dependency's Keep-Alive header lets the connection stand idle. */
export function idleLimitMs({ headers }: Head): number {
  const keepAlive = headerValue(headers, 'keep-alive')
  const seconds = keepAlive === undefined ? undefined : /timeout=(\d+)/i.exec(keepAlive)?.[1]
  return seconds === undefined ? Number.POSITIVE_INFINITY : Number(seconds) * 1000 - KEEP_ALIVE_MARGIN_MS
}
