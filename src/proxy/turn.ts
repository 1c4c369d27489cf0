import type { Socket } from 'node:net'
import { type HeaderList, headerValue, isNamed } from '../model/headers.ts'
import type { Head } from '../wire/message-reader.ts'
import type { Problem } from './own-error.ts'

/** Takes a request's body. Without one, what comes is dropped. */
export interface BodyReader {
  /** `piece` is borrowed. */
  onPiece(piece: Buffer): void
  onEnd(): void
  onMalformed(problem: Problem): void
}

/** What a turn may do with the connection that it has. */
export interface Line {
  readonly socket: Socket
  /** Has the socket's `timeout` come after this much silence, from now to the end of the turn. */
  limitSilence(ms: number): void
  /** The last byte of the answer has left. A caller who is still sending gets `silenceMs` between bytes to finish. */
  answered(silenceMs: number): void
  /** Gives up the socket, after a 101. */
  handOver(): Socket
  /** Ends the connection at once, in such a way that half an answer cannot pass for a whole one. */
  drop(): void
}

/** One request's turn on a caller's connection, from its head to the last byte of its answer. */
export class Turn {
  readonly line: Line
  readonly method: string
  readonly target: string
  /** All of them, as they came. */
  readonly headers: HeaderList
  readonly takesChunks: boolean
  /** Null if none is stated. */
  readonly length: number | null
  readonly coding: string | undefined
  /** The protocol of a WebSocket handshake. Any other offer is passed over: Java makes one of `h2c` with every call. */
  readonly upgrade: string | null
  keepsAlive: boolean
  /** The request has come to its end. */
  isRead = false
  /** The answer has left, or the connection has gone. */
  isOver = false
  /** An answer that runs until the close is under way, so only a reset tells the caller that it is not whole. */
  isUnframed = false
  body: BodyReader | null = null
  /** Set by whoever streams the answer. */
  onDrain: (() => void) | null = null
  onOver: (() => void) | null = null

  constructor(line: Line, { method, line: target, headers, isHttp11, keepsAlive, isUpgrade }: Head) {
    const length = headerValue(headers, 'content-length')
    this.line = line
    this.method = method
    this.target = target
    this.headers = headers
    this.takesChunks = isHttp11
    this.length = length === undefined ? null : Number(length)
    this.coding = headerValue(headers, 'transfer-encoding')
    const offer = isUpgrade && !this.length && this.coding === undefined ? headerValue(headers, 'upgrade') : undefined
    this.upgrade = offer?.toLowerCase() === 'websocket' ? offer : null
    // What follows a handshake or a CONNECT may not be HTTP.
    this.keepsAlive = keepsAlive && this.upgrade === null && method !== 'CONNECT'
  }

  get hasBody(): boolean {
    return this.upgrade === null && (this.length !== null || this.coding !== undefined)
  }

  get host(): string | undefined {
    const { headers } = this
    for (let i = 0; i < headers.length; i += 2) if (isNamed(headers[i] as string, 'host')) return headers[i + 1]
    return undefined
  }

  end(): void {
    if (this.isOver) return
    this.isOver = true
    this.onOver?.()
  }
}
