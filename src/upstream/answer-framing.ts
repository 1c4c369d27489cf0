/** What an answer's head says about where it ends, and about its connection. */
import { type HeaderList, headerPairs, headerValue, isNamed } from '../model/headers.ts'
import { hasNoBody } from '../wire/llhttp.ts'
import type { Head } from '../wire/message-reader.ts'

/** Closing this long before the dependency would keeps a request from meeting a connection that is just closing. */
const KEEP_ALIVE_MARGIN_MS = 1000

/**
 * `stated` ends by a length or a last chunk, and `close` with the connection. An `unknown` transfer coding belongs
 * to this hop alone, and the caller would take the coded bytes for the body.
 */
export function framingOf({ status, headers }: Head, method: string): 'stated' | 'close' | 'unknown' {
  const coding = headerValue(headers, 'transfer-encoding')?.toLowerCase()
  if (coding !== undefined && coding !== 'identity')
    return coding === 'chunked' || onlySaysChunked(headers) ? 'stated' : 'unknown'
  return hasNoBody(status, method === 'HEAD') || headerValue(headers, 'content-length') !== undefined
    ? 'stated'
    : 'close'
}

/** A line that is said twice counts once. */
function onlySaysChunked(headers: HeaderList): boolean {
  return headerPairs(headers).every(([name, value]) => !isNamed(name, 'transfer-encoding') || /^chunked$/i.test(value))
}

export function keepsConnection({ status, keepsAlive, isHttp11, headers }: Head, method: string): boolean {
  // llhttp judges before it is told that an answer to HEAD needs no length.
  if (!keepsAlive) return method === 'HEAD' && isHttp11 && !/close/i.test(headerValue(headers, 'connection') ?? '')
  if (status !== 204) return true
  // A 204 that states a body may yet send it.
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
