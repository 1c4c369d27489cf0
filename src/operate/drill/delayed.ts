import type { Duplex } from 'node:stream'
import type { Timer } from '../../model/clock.ts'
import type { HeaderList } from '../../model/headers.ts'
import type { AnswerHead } from '../../model/http.ts'
import type { Breakdown } from '../../model/words.ts'
import type { Outgoing, Receiver, Sending } from '../../upstream/transport.ts'
import type { Send } from './faults.ts'

const MOST_HELD_BYTES = 64 * 1024

/** The request goes at once, and what comes of it is held back: a slow dependency, not a slow connection. */
export class Delayed implements Receiver, Sending {
  private readonly receiver: Receiver
  private readonly sending: Sending
  private readonly hold: (release: () => void) => Timer
  /** Null once the delay is over. False from one of them asks for a pause. */
  private held: (() => unknown)[] | null = []
  private timer: Timer | undefined
  private socket: Duplex | undefined
  private heldBytes = 0
  private isPaused = false
  private isAborted = false

  constructor(send: Send, outgoing: Outgoing, receiver: Receiver, hold: (release: () => void) => Timer) {
    this.receiver = receiver
    this.hold = hold
    this.sending = send(outgoing, this)
  }

  onSending(isReusedConnection: boolean): void {
    this.receiver.onSending(isReusedConnection)
  }

  onHead(head: AnswerHead): void {
    this.pass(() => this.receiver.onHead(head))
  }

  onData(chunk: Buffer): boolean {
    if (this.held === null) return this.receiver.onData(chunk)
    const copy = Buffer.from(chunk)
    this.held.push(() => this.receiver.onData(copy))
    this.heldBytes += chunk.length
    this.isPaused = this.heldBytes > MOST_HELD_BYTES
    return !this.isPaused
  }

  onEnd(trailers: HeaderList | undefined): void {
    this.pass(() => this.receiver.onEnd(trailers))
  }

  onUpgrade(head: AnswerHead, socket: Duplex): void {
    this.socket = socket.on('error', () => {})
    this.pass(() => {
      this.socket = undefined
      this.receiver.onUpgrade(head, socket)
    })
  }

  onBreak(cause: Breakdown, detail: string): void {
    this.pass(() => this.receiver.onBreak(cause, detail))
  }

  resume(): void {
    this.sending.resume()
  }

  abort(): void {
    this.isAborted = true
    this.timer?.cancel()
    this.socket?.destroy()
    this.sending.abort()
  }

  private pass(event: () => void): void {
    if (this.held === null) event()
    else {
      this.held.push(event)
      this.timer ??= this.hold(() => this.release())
    }
  }

  private release(): void {
    const events = this.held ?? []
    this.held = null
    let wantsMore = true
    for (const event of events) if (!this.isAborted && event() === false) wantsMore = false
    if (this.isPaused && wantsMore && !this.isAborted) this.sending.resume()
  }
}
