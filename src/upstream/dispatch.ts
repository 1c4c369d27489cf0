/** One request on one connection: sends it, and turns what comes back into what a Receiver hears. */
import type { Socket } from 'node:net'
import { endToEnd, type HeaderList, MAX_HEADER_BYTES } from '../model/headers.ts'
import { formatSize } from '../model/units.ts'
import type { Breakdown } from '../model/words.ts'
import { NO_BYTES } from '../wire/held-bytes.ts'
import type { Head } from '../wire/message-reader.ts'
import { fitsInHead, writeAround } from '../wire/message-writer.ts'
import { hasUnknownCoding, idleLimitMs, keepsConnection } from './answer-framing.ts'
import { type Carried, type Connection, isStray } from './connection.ts'
import { type DialError, type Dialer, describeError } from './dialer.ts'
import type { Outgoing, Receiver, Sending } from './transport.ts'
import { type Addressing, hasUnexpectedBody, readPastBrokenPipe, requestHead, writeUpload } from './write-request.ts'

/** A body that fits a socket's buffer is written at once, before any answer could come. */
const ONE_WRITE_BYTES = 16 * 1024
/** TLS 1.3 lets a server refuse the client's certificate after the client has begun to send. It has read nothing. */
const REFUSED_HANDSHAKE = /^ERR_SSL_.*ALERT_.*(CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/

export interface Origin {
  readonly addressing: Addressing
  giveBack(connection: Connection, idleLimitMs: number): void
}

function isOurs(lowerName: string): boolean {
  return lowerName.startsWith('outrigger-')
}

export class Dispatch implements Carried, Sending {
  readonly outgoing: Outgoing
  private readonly origin: Origin
  /** Null once it has had the last word. */
  private receiver: Receiver | null
  private connection: Connection | null = null
  private head: Head | null = null
  private isLargeBody = false
  private isUploading = false
  private isPaused = false
  /** Set while a whole answer waits for the rest of the request to leave. */
  private endEarlyAnswer: (() => void) | null = null

  constructor(outgoing: Outgoing, receiver: Receiver, origin: Origin) {
    this.outgoing = outgoing
    this.receiver = receiver
    this.origin = origin
  }

  get isOver(): boolean {
    return this.receiver === null
  }

  dial(connection: Connection, dialer: Dialer): void {
    this.connection = connection
    connection.dial(dialer).then(
      () => this.isOver || this.sendOn(connection),
      (error: DialError) => this.breakOff(error.stage ?? 'connect', describeError(error)),
    )
  }

  sendOn(connection: Connection): void {
    const { method, body, length } = this.outgoing
    const socket = connection.socket as Socket
    const isReused = connection.uses++ > 0
    this.connection = connection
    const head = this.headOrBreak()
    if (head === null) return
    connection.carry(this, method === 'HEAD')
    this.receiver?.onSending(isReused)
    this.isLargeBody = body !== null && !(Buffer.isBuffer(body) && body.length <= ONE_WRITE_BYTES)
    if (this.isLargeBody) readPastBrokenPipe(socket)
    if (body === null || Buffer.isBuffer(body)) {
      writeAround(socket, head, body ?? NO_BYTES)
      return
    }
    this.isUploading = true
    writeUpload(socket, head, body, length === null).then(
      () => {
        this.isUploading = false
        if (this.endEarlyAnswer !== null) socket.write(NO_BYTES, this.endEarlyAnswer)
      },
      (error: Error) => this.onClosed(error),
    )
  }

  resume(): void {
    if (!this.isPaused) return
    this.isPaused = false
    this.connection?.socket?.resume()
  }

  abort(): void {
    if (this.finish() !== null) this.connection?.destroy()
  }

  onHead(head: Head): void {
    const { status, line, headers } = head
    if (status === 101 && head.isUpgrade && this.outgoing.upgrade !== null) this.head = head
    else if (status < 200) this.breakOff('bad_answer', `the status is ${status}`)
    else if (status === 407 && this.origin.addressing.prefix !== '') {
      this.breakOff('proxy', 'the proxy asks for a login (407)')
    } else if (hasUnknownCoding(head)) {
      this.breakOff('bad_answer', 'its Transfer-Encoding is not "chunked"')
    } else {
      this.head = head
      const statusText = fitsInHead(line) ? line : undefined
      this.receiver?.onHead({ status, statusText, headers: endToEnd(headers, isOurs) })
    }
  }

  onBody(piece: Buffer): void {
    if (this.receiver?.onData(piece) !== false || this.isOver) return
    this.isPaused = true
    this.connection?.socket?.pause()
  }

  onEnd(trailers: HeaderList | undefined, rest: Buffer | null): void {
    const connection = this.connection as Connection
    const head = this.head as Head
    this.resume()
    if (head.status === 101) {
      this.finish()?.onUpgrade({ status: 101, headers: head.headers }, connection.handOver(rest))
      return
    }
    connection.carry(null)
    if (head.status < 300 && this.isSending()) this.sendTheRest(trailers)
    else this.end(trailers, this.leavesItClean(head) && !(rest !== null && isStray(rest)))
  }

  onUnreadable(flaw: string | null): void {
    const detail = flaw ?? `its headers are larger than ${formatSize(MAX_HEADER_BYTES)}`
    this.breakOff(this.head === null ? 'bad_answer' : 'cut_body', detail)
  }

  onClosed(error: NodeJS.ErrnoException | null): void {
    const detail = error === null ? 'the other side closed' : describeError(error)
    if (this.endEarlyAnswer !== null) this.endEarlyAnswer()
    else if (this.head === null) {
      const wasRefused = this.connection?.uses === 1 && REFUSED_HANDSHAKE.test(error?.code ?? '')
      this.breakOff(wasRefused ? 'tls' : 'reset', detail)
    } else if (!this.head.runsUntilClose) this.breakOff('cut_body', detail)
    else if (this.wasReset(error)) this.breakOff('cut_body', 'the connection was reset')
    else this.onEnd(undefined, null)
  }

  /**
   * A dependency may say yes before it has read the body. To stop there would lose a write that the caller takes for
   * done, so the attempt lasts until the body has left or the dependency has closed.
   */
  private sendTheRest(trailers: HeaderList | undefined): void {
    const socket = this.connection?.socket as Socket
    this.endEarlyAnswer = () => this.end(trailers, false)
    socket.once('close', this.endEarlyAnswer)
    if (!this.isUploading) socket.write(NO_BYTES, this.endEarlyAnswer)
  }

  private end(trailers: HeaderList | undefined, mayReuse: boolean): void {
    const connection = this.connection as Connection
    const receiver = this.finish()
    if (receiver === null) return
    if (mayReuse) this.origin.giveBack(connection, idleLimitMs(this.head as Head))
    else connection.destroy()
    receiver.onEnd(trailers)
  }

  private isSending(): boolean {
    return this.isLargeBody && (this.isUploading || this.connection?.socket?.writableLength !== 0)
  }

  private headOrBreak(): string | null {
    try {
      return requestHead(this.outgoing, this.origin.addressing)
    } catch (error) {
      this.breakOff('connect', describeError(error))
      return null
    }
  }

  /** Whether the connection is sure to be between messages in both directions. */
  private leavesItClean(head: Head): boolean {
    const { outgoing } = this
    if (!keepsConnection(head, outgoing.method) || outgoing.upgrade !== null || hasUnexpectedBody(outgoing))
      return false
    return !this.isSending() && !this.mayBeUnread()
  }

  /** A server that refuses an upload may never read it, and a next request would wait behind it. */
  private mayBeUnread(): boolean {
    return this.isLargeBody && (this.head as Head).status >= 400
  }

  private wasReset(error: Error | null): boolean {
    // A server that closes with some of the request unread cannot help resetting.
    if (this.mayBeUnread()) return false
    // libuv takes a reset for a close if data came with it. But a socket that was reset no longer has a peer.
    return error !== null || this.connection?.socket?.remoteAddress === undefined
  }

  private breakOff(cause: Breakdown, detail: string): void {
    const receiver = this.finish()
    if (receiver === null) return
    this.connection?.destroy()
    receiver.onBreak(cause, detail)
  }

  private finish(): Receiver | null {
    const { receiver } = this
    this.receiver = null
    this.isPaused = false
    return receiver
  }
}
