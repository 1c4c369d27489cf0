/** Puts a request on a dependency's socket. */
import { once } from 'node:events'
import type { Socket } from 'node:net'
import { CHUNKED, headerLines, writeLastChunk, writePiece } from '../wire/message-writer.ts'
import type { Outgoing } from './transport.ts'

/** With these a server expects a body, and some answer 411 unless its length is stated, even as zero. */
const EXPECTS_BODY: ReadonlySet<string> = new Set(['PUT', 'POST', 'PATCH', 'QUERY', 'PROPFIND', 'PROPPATCH'])
const TARGET = /^[!-~\u0080-\u00ff]+$/

/** What every request to one origin has in common. */
export interface Addressing {
  /** What goes before the path: nothing, or for a forwarding proxy the origin. */
  readonly prefix: string
  /** Host, and any login for the proxy. */
  readonly lines: string
}

/** A server may leave a body on a GET unread, and take it for the next request. */
export function hasUnexpectedBody({ method, body }: Outgoing): boolean {
  return body !== null && !EXPECTS_BODY.has(method) && !(Buffer.isBuffer(body) && body.length === 0)
}

/** Throws if the request cannot be written as HTTP. */
export function requestHead(outgoing: Outgoing, { prefix, lines }: Addressing): string {
  const { method, path, headers, upgrade } = outgoing
  if (!TARGET.test(path)) throw new Error('the path has a character that HTTP does not allow')
  const connection =
    upgrade === null ? 'Connection: keep-alive\r\n' : headerLines(['Connection', 'Upgrade', 'Upgrade', upgrade])
  return `${method} ${prefix}${path} HTTP/1.1\r\n${lines}${connection}${headerLines(headers)}${framing(outgoing)}\r\n`
}

function framing({ method, body, length }: Outgoing): string {
  if (body === null) return EXPECTS_BODY.has(method) ? 'Content-Length: 0\r\n' : ''
  const stated = Buffer.isBuffer(body) ? body.length : length
  return stated === null ? CHUNKED : `Content-Length: ${stated}\r\n`
}

/** Resolves once the last piece has been handed to the socket, or the socket has gone. */
export async function writeUpload(
  socket: Socket,
  head: string,
  body: AsyncIterable<Buffer>,
  isChunked: boolean,
): Promise<void> {
  socket.write(head, 'latin1')
  for await (const piece of body) {
    if (!socket.writable) return
    if (!writePiece(socket, piece, isChunked)) await once(socket, 'drain')
  }
  if (isChunked && socket.writable) writeLastChunk(socket)
}

type Written = (error?: NodeJS.ErrnoException | null) => void

function unlessPeerClosed(written: Written): Written {
  return (error) => {
    if (error?.code !== 'EPIPE' && error?.code !== 'ECONNRESET') written(error)
  }
}

/**
 * A server that refuses an upload answers and closes. Node would destroy the socket at the next failed write,
 * with that answer still unread. Leaving the write unfinished lets the reading side find the answer, or the close.
 */
export function readPastBrokenPipe(socket: Socket): void {
  if (Object.hasOwn(socket, '_write')) return
  const { _write, _writev } = socket
  socket._write = (chunk, encoding, written) => _write.call(socket, chunk, encoding, unlessPeerClosed(written))
  socket._writev = (chunks, written) => _writev?.call(socket, chunks, unlessPeerClosed(written))
}
