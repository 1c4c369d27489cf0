/** Puts messages on a socket, in as few writes as it can. It writes both requests and answers. */
import type { Socket } from 'node:net'
import type { HeaderList } from '../model/headers.ts'
import { recycle } from './pieces.ts'

/** A body up to this size is cheaper to join to its head as text than to send as a piece of its own. */
const JOINED_BYTES = 4096
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/
const NOT_IN_A_VALUE = /[^\t -~\u0080-\u00ff]/

export const CHUNKED = 'Transfer-Encoding: chunked\r\n'

export function fitsInHead(text: string): boolean {
  return !NOT_IN_A_VALUE.test(text)
}

/** It throws on a name or value that would not stay one, wherever that came from. */
export function headerLines(headers: HeaderList): string {
  let text = ''
  for (let i = 0; i < headers.length; i += 2) {
    const name = headers[i] as string
    const value = headers[i + 1] as string
    if (!TOKEN.test(name) || !fitsInHead(value)) throw new Error('a header has a character that HTTP does not allow')
    text += `${name}: ${value}\r\n`
  }
  return text
}

/** `before`, `body` and `after` in one write. `onSent` is called once `body` is no longer needed. */
export function writeAround(socket: Socket, before: string, body: Buffer, after = '', onSent?: () => void): void {
  if (body.length <= JOINED_BYTES) {
    const text = before + body.toString('latin1') + after
    if (text !== '') socket.write(text, 'latin1')
    return
  }
  socket.cork()
  if (before !== '') socket.write(before, 'latin1')
  socket.write(body, onSent)
  if (after !== '') socket.write(after, 'latin1')
  socket.uncork()
}

/** Writes the next piece of a streamed body. False asks for a wait until the socket's `drain`. */
export function writePiece(socket: Socket, piece: Buffer, isChunked: boolean): boolean {
  if (piece.length === 0) return true
  writeAround(socket, isChunked ? chunkStart(piece) : '', piece, isChunked ? '\r\n' : '', () => recycle(piece))
  return socket.writableLength === 0 || !socket.writableNeedDrain
}

function chunkStart({ length }: Buffer): string {
  return `${length.toString(16)}\r\n`
}

export function writeLastChunk(socket: Socket, trailers: HeaderList = []): void {
  socket.write(`0\r\n${headerLines(trailers)}\r\n`, 'latin1')
}
