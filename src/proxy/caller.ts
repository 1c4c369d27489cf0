/**
 * One caller's connection. Its requests take turns, so pipelined ones act in the order in which they were sent
 * (RFC 9112, 9.3.2). It is as lenient as a vendor's own server would be, and keeps no timer for a usual call.
 */
import type { Socket } from 'node:net'
import { LONGEST_TIMER_MS } from '../model/clock.ts'
import { headerValue, MAX_HEADER_BYTES } from '../model/headers.ts'
import { formatDuration, formatSize } from '../model/units.ts'
import { afterPoll } from '../wire/after-poll.ts'
import { HeldBytes } from '../wire/held-bytes.ts'
import { Intake, type Reading } from '../wire/intake.ts'
import { type Head, type MessageHandler, MessageReader } from '../wire/message-reader.ts'
import type { Problem } from './own-error.ts'
import { type Line, Turn } from './turn.ts'

export const SWEEP_EVERY_MS = 30_000
/** From a request's first byte to the end of its headers. */
const HEAD_MS = 60_000
/** Long past any client's own idle time, so that a caller's write never meets a connection that is just closing. */
const IDLE_MS = 15 * 60_000
/** Past this, pipelined requests are left unread. Up to it reading goes on, so that a hang-up is seen. */
const MOST_AHEAD_BYTES = 64 * 1024

const NO_REQUEST: Head = {
  method: '',
  status: 0,
  line: '',
  headers: [],
  isHttp11: true,
  keepsAlive: false,
  isUpgrade: false,
  runsUntilClose: false,
}

export interface Requests {
  onRequest(turn: Turn): void
  /** Answers what is not a call at all. */
  refuse(turn: Turn, problem: Problem): void
  /** A bug costs the connection that met it, and no other. */
  onBroken(line: Line, error: unknown): void
}

export class Caller implements Line, MessageHandler, Reading {
  readonly socket: Socket
  private readonly requests: Requests
  private readonly reader = new MessageReader('requests')
  private readonly intake = new Intake(this)
  private turn: Turn | null = null
  /** What has come ahead of its turn. */
  private readonly ahead = new HeldBytes()
  private limitsSilence = false
  /** How long it has been idle, or in one head. */
  private waitedMs = 0

  constructor(accepted: Socket, requests: Requests) {
    this.requests = requests
    this.socket = this.intake.adopt(accepted)
    this.socket
      .on('drain', () => this.turn?.onDrain?.())
      .on('timeout', () => this.onSilence())
      // A caller who closes its sending side has gone.
      .on('end', () => this.turn?.isOver === false && this.drop())
      .on('error', () => this.drop())
      .on('close', () => this.drop())
  }

  onBytes(bytes: Buffer, length: number): void {
    if (this.turn?.isRead || this.ahead.length > 0) this.keepAhead(bytes.subarray(0, length))
    else this.read(bytes, length)
  }

  onHead(head: Head): void {
    const turn = new Turn(this, head)
    this.turn = turn
    this.waitedMs = 0
    if (turn.hasBody && turn.takesChunks && /100-continue/i.test(headerValue(head.headers, 'expect') ?? '')) {
      this.socket.write('HTTP/1.1 100 Continue\r\n\r\n', 'latin1')
    }
    this.requests.onRequest(turn)
  }

  onBody(piece: Buffer): void {
    this.turn?.body?.onPiece(piece)
  }

  onEnd(_trailers: unknown, rest: Buffer | null): void {
    const turn = this.turn as Turn
    turn.isRead = true
    if (this.socket.isPaused()) this.socket.resume()
    if (rest !== null) this.keepAhead(rest)
    if (turn.isOver) this.goOn(turn)
    else turn.body?.onEnd()
  }

  onUnreadable(flaw: string | null): void {
    const { turn } = this
    const problem: Problem =
      flaw === null
        ? { reason: 'too_large', message: `The request's headers are larger than ${formatSize(MAX_HEADER_BYTES)}.` }
        : { reason: 'bad_request', message: `This is not valid HTTP/1.1 (${flaw}). Call Outrigger with http://.` }
    if (turn === null) {
      this.refuse(problem)
      return
    }
    turn.keepsAlive = false
    if (turn.isOver) this.socket.end()
    else turn.body?.onMalformed(problem)
  }

  limitSilence(ms: number): void {
    this.limitsSilence = true
    this.socket.setTimeout(Math.min(ms, LONGEST_TIMER_MS))
  }

  /** Closing a socket with unread bytes in it resets it, which could wipe out the answer. So they are read and dropped. */
  answered(silenceMs: number): void {
    const { socket } = this
    const turn = this.turn as Turn
    turn.isUnframed = false
    turn.end()
    if (turn.keepsAlive && turn.isRead) this.goOn(turn)
    else if (turn.isRead && this.ahead.length === 0) socket.destroy()
    else {
      if (!turn.keepsAlive) socket.end()
      this.limitSilence(silenceMs)
      socket.resume()
    }
  }

  handOver(): Socket {
    const { socket, ahead } = this
    this.reader.close()
    this.intake.handOver(socket, ahead.length > 0 ? ahead.take() : null)
    this.turn?.end()
    return socket.removeAllListeners('timeout')
  }

  drop(): void {
    const { socket, turn } = this
    if (turn?.isUnframed && !socket.destroyed) socket.resetAndDestroy()
    else socket.destroy()
    this.reader.close()
    turn?.end()
  }

  /** Call every `SWEEP_EVERY_MS`. */
  sweep(): void {
    if (this.turn !== null) return
    this.waitedMs += SWEEP_EVERY_MS
    if (this.reader.isInHead && this.waitedMs > HEAD_MS) {
      const message = `The request's headers did not end within ${formatDuration(HEAD_MS)}.`
      this.refuse({ reason: 'bad_request', status: 408, message })
    } else if (this.waitedMs > IDLE_MS) this.drop()
  }

  private read(bytes: Buffer, length: number): void {
    if (!this.reader.isInHead) this.waitedMs = 0
    try {
      this.reader.read(bytes, length, this)
    } catch (error) {
      this.requests.onBroken(this, error)
    }
  }

  private keepAhead(bytes: Buffer): void {
    const { turn, ahead } = this
    if (turn?.isOver && !turn.keepsAlive) return
    ahead.add(bytes)
    if (ahead.length > MOST_AHEAD_BYTES) this.socket.pause()
  }

  /** The request has been read and answered. */
  private goOn({ keepsAlive }: Turn): void {
    if (!keepsAlive) return
    this.turn = null
    if (this.limitsSilence) this.socket.setTimeout(0)
    this.limitsSilence = false
    // Not at once, or a long pipeline of refusals would keep everyone else waiting.
    if (this.ahead.length > 0) afterPoll(() => this.readAhead())
  }

  private readAhead(): void {
    const bytes = this.ahead.take()
    if (!this.socket.writable) return
    this.socket.resume()
    this.read(bytes, bytes.length)
  }

  private refuse(problem: Problem): void {
    this.reader.close()
    this.turn = new Turn(this, NO_REQUEST)
    this.requests.refuse(this.turn, problem)
  }

  /** While an answer streams, the dependency's silence is for the attempt to judge. */
  private onSilence(): void {
    if (this.turn?.isOver !== false || this.socket.writableLength > 0) this.drop()
  }
}
