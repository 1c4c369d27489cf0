/** Puts an answer on the caller's socket: whole, as a stream, or as a tunnel. A cut body must look cut. */
import { STATUS_CODES } from 'node:http'
import type { Socket } from 'node:net'
import { finished } from 'node:stream'
import { LONGEST_TIMER_MS } from '../model/clock.ts'
import { headerValue } from '../model/headers.ts'
import { type Answer, isWhole, type StreamedAnswer, type WholeAnswer } from '../model/http.ts'
import { afterPoll } from '../wire/after-poll.ts'
import { NO_BYTES } from '../wire/held-bytes.ts'
import { hasNoBody } from '../wire/llhttp.ts'
import { CHUNKED, writeAround, writeLastChunk, writePiece } from '../wire/message-writer.ts'
import type { Turn } from './turn.ts'

/** How long what was already written gets to reach the caller before a cut. */
const FLUSH_MS = 1000

/** `lines` stand in for the answer's own headers. A caller that then reads nothing for `stallMs` is cut off. */
export function writeAnswer(turn: Turn, answer: Answer, lines: string, stallMs: number): void {
  const { status, statusText = STATUS_CODES[status] ?? '' } = answer
  const head = `HTTP/1.1 ${status} ${statusText}\r\n${lines}`
  if (isWhole(answer)) afterPoll(() => turn.isOver || writeWhole(turn, answer, head, stallMs))
  else if (status === 101) tunnel(turn, head, answer.body as Socket, stallMs)
  else writeStreamed(turn, answer, head, stallMs)
}

function headEnd({ keepsAlive }: Turn): string {
  return keepsAlive ? 'Connection: keep-alive\r\n\r\n' : 'Connection: close\r\n\r\n'
}

function statesLength({ headers }: Answer): boolean {
  return headerValue(headers, 'content-length') !== undefined
}

/** Only chunks can be followed by trailers, and Node refuses to pass on a head that promises them otherwise. */
function unchunked(head: string, { headers }: Answer): string {
  return headerValue(headers, 'trailer') === undefined ? head : head.replace(/\r\ntrailer:[^\r]*/gi, '')
}

function writeWhole(turn: Turn, answer: WholeAnswer, head: string, stallMs: number): void {
  const { socket } = turn.line
  const { body, trailers, status } = answer
  if (hasNoBody(status, turn.method === 'HEAD')) writeAround(socket, unchunked(head, answer) + headEnd(turn), NO_BYTES)
  else if (statesLength(answer)) writeAround(socket, unchunked(head, answer) + headEnd(turn), body)
  else if (trailers === undefined || !turn.takesChunks) {
    writeAround(socket, `${unchunked(head, answer)}Content-Length: ${body.length}\r\n${headEnd(turn)}`, body)
  } else {
    socket.write(head + CHUNKED + headEnd(turn), 'latin1')
    writePiece(socket, body, true)
    writeLastChunk(socket, trailers)
  }
  endOnceSent(turn, stallMs)
}

function writeStreamed(turn: Turn, answer: StreamedAnswer, head: string, stallMs: number): void {
  const { socket } = turn.line
  const { body } = answer
  const isBare = hasNoBody(answer.status, turn.method === 'HEAD')
  const needsFraming = !isBare && !statesLength(answer)
  const isChunked = needsFraming && turn.takesChunks
  turn.isUnframed = needsFraming && !isChunked
  turn.keepsAlive &&= !turn.isUnframed
  turn.onDrain = () => body.resume()
  turn.line.limitSilence(stallMs)
  socket.write((isChunked ? head + CHUNKED : unchunked(head, answer)) + headEnd(turn), 'latin1')
  body.on('data', (piece: Buffer) => {
    if (isBare || !socket.writable) return
    if (!writePiece(socket, piece, isChunked)) body.pause()
  })
  finished(body, (error) => {
    if (turn.isOver) return
    if (error) {
      cut(turn)
      return
    }
    if (isChunked) writeLastChunk(socket, answer.trailers)
    endOnceSent(turn, stallMs)
  })
}

/** The attempt watches the dependency's silence, but it may be over while the caller has yet to read the last bytes. */
function endOnceSent(turn: Turn, stallMs: number): void {
  const { line } = turn
  if (line.socket.writableLength === 0) {
    line.answered(stallMs)
    return
  }
  line.limitSilence(stallMs)
  line.socket.write(NO_BYTES, (error) => {
    if (!error && !turn.isOver) line.answered(stallMs)
  })
}

function cut({ line }: Turn): void {
  const drop = (): void => {
    clearTimeout(timer)
    line.drop()
  }
  const timer = setTimeout(drop, FLUSH_MS)
  line.socket.write(NO_BYTES, drop)
}

/** A quiet tunnel stays open. A blocked one does not: behind the bytes that wait, nobody would hear the sender leave. */
function tunnel(turn: Turn, head: string, theirs: Socket, stallMs: number): void {
  const ours = turn.line.handOver()
  ours.write(`${head}\r\n`, 'latin1')
  for (const [from, to] of [
    [ours, theirs],
    [theirs, ours],
  ] as const) {
    from.pipe(to)
    to.setTimeout(Math.min(stallMs, LONGEST_TIMER_MS)).on('timeout', () => to.writableLength > 0 && to.destroy())
    finished(from, () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()))
  }
}
