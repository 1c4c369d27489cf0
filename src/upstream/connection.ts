import type { Socket } from 'node:net'
import { Intake, type Reading } from '../wire/intake.ts'
import { type MessageHandler, MessageReader } from '../wire/message-reader.ts'
import { type Dialer, describeError } from './dialer.ts'

export interface Carried extends MessageHandler {
  /** `error` is null if the dependency closed the connection in good order. */
  onClosed(error: Error | null): void
}

/** One socket to a dependency. It carries one attempt at a time. */
export class Connection implements Reading {
  /** Null while it is being dialled. */
  socket: Socket | null = null
  openedAt = 0
  /** While it is in the pool, when it is to be closed. */
  idleUntil = 0
  /** Attempts begun on it. */
  uses = 0
  isClosed = false
  private readonly reader = new MessageReader('answers')
  private readonly intake = new Intake(this)
  private readonly dialing = new AbortController()
  private carried: Carried | null = null

  /** Rejects with a `DialError`. */
  async dial(dialer: Dialer): Promise<void> {
    const socket = await dialer.dial(this.dialing.signal, this.intake.onread)
    this.socket = socket
    this.openedAt = performance.now()
    // An attempt's timer keeps the process alive, and an idle connection should not.
    socket.unref().on('end', this.onClosed).on('error', this.onClosed).on('close', this.onClosed)
    this.intake.listen(socket)
  }

  carry(attempt: Carried | null, isHead = false): void {
    this.carried = attempt
    this.reader.answersHead = isHead
  }

  onBytes(bytes: Buffer, length: number): void {
    try {
      if (this.carried !== null) this.reader.read(bytes, length, this.carried)
      else if (isStray(bytes.subarray(0, length))) this.destroy()
    } catch (error) {
      // A bug costs the attempt that met it, and no other.
      this.onClosed(new Error(`the answer broke inside Outrigger: ${describeError(error)}`))
    }
  }

  /** Gives up the socket, after a 101. */
  handOver(early: Buffer | null): Socket {
    const socket = this.socket as Socket
    this.forget()
    socket.off('end', this.onClosed).off('error', this.onClosed).off('close', this.onClosed)
    this.intake.handOver(socket, early)
    return socket
  }

  destroy(): void {
    if (this.isClosed) return
    this.forget()
    if (this.socket === null) this.dialing.abort()
    else this.socket.destroy()
  }

  private forget(): void {
    this.isClosed = true
    this.carried = null
    this.reader.close()
  }

  private readonly onClosed = (cause?: Error | boolean): void => {
    this.carried?.onClosed(cause instanceof Error ? cause : null)
    this.destroy()
  }
}

/** Bytes that nobody asked for would be taken for the next answer. Some servers write a line break after each body. */
export function isStray(bytes: Buffer): boolean {
  return bytes.some((byte) => byte !== 13 && byte !== 10)
}
