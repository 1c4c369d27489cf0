/**
 * How a socket's bytes come in. Every socket reads into one buffer, which is dealt with before the next read. A
 * stream's own way, a new Buffer for each read, would cost a fifth of a call's CPU.
 */
import { type OnReadOpts, Socket, type SocketConstructorOpts } from 'node:net'
import { WINDOW_BYTES } from './llhttp.ts'

const INBOX = Buffer.allocUnsafeSlow(WINDOW_BYTES)

export interface Reading {
  /** `bytes` is borrowed, and only its first `length` count. */
  onBytes(bytes: Buffer, length: number): void
}

export class Intake {
  /** For the options of `net.connect` and `tls.connect`. */
  readonly onread: OnReadOpts = { buffer: INBOX, callback: (length) => this.take(length) }
  private readonly reading: Reading
  /** Set once the socket is an ordinary stream again. */
  private stream: Socket | null = null

  constructor(reading: Reading) {
    this.reading = reading
  }

  /**
   * A server has no `onread` option, so what it has accepted, paused, moves to a socket that does. `handle` is not a
   * public part of Node; every wire test covers it.
   */
  adopt(accepted: Socket): Socket {
    return new Socket({ handle: Reflect.get(accepted, '_handle'), onread: this.onread } as SocketConstructorOpts)
  }

  /** TLS inside a proxy's tunnel takes no `onread`, and gives its bytes as a stream. */
  listen(socket: Socket): void {
    socket.on('data', this.onData)
  }

  /** Makes the socket a stream that begins with `early`, for a protocol other than HTTP. */
  handOver(socket: Socket, early: Buffer | null): void {
    this.stream = socket.off('data', this.onData).pause()
    if (early !== null) socket.unshift(Buffer.from(early))
  }

  private readonly onData = (bytes: Buffer): void => this.reading.onBytes(bytes, bytes.length)

  private take(length: number): boolean {
    if (this.stream !== null) return this.stream.push(Buffer.from(INBOX.subarray(0, length)))
    this.reading.onBytes(INBOX, length)
    return true
  }
}
