/** The seam between a call and the network. A transport times no attempt and makes no decision. */
import type { Duplex } from 'node:stream'
import type { HeaderList } from '../model/headers.ts'
import type { AnswerHead } from '../model/http.ts'
import type { Breakdown } from '../model/words.ts'

export interface Outgoing {
  readonly method: string
  /** The full raw path and query. */
  readonly path: string
  /** With the credentials, and without Host or any framing header. */
  readonly headers: HeaderList
  readonly body: Buffer | AsyncIterable<Buffer> | null
  /** The length of a streamed body, if it is known. */
  readonly length: number | null
  readonly upgrade: string | null
  /** Do not take a connection from the pool. */
  readonly needsNewConnection: boolean
}

/** Hears of one attempt. `onEnd`, `onUpgrade` and `onBreak` are each the last word. */
export interface Receiver {
  /** The first byte is about to be written. Until now the dependency cannot have acted. */
  onSending(isReusedConnection: boolean): void
  onHead(head: AnswerHead): void
  /** `chunk` is borrowed: its bytes are overwritten once this returns. False asks for a pause until `resume`. */
  onData(chunk: Buffer): boolean
  onEnd(trailers: HeaderList | undefined): void
  onUpgrade(head: AnswerHead, socket: Duplex): void
  onBreak(cause: Breakdown, detail: string): void
}

export interface Sending {
  resume(): void
  /** Nothing more is sent, and the receiver hears nothing more. */
  abort(): void
}

export interface Transport {
  send(outgoing: Outgoing, receiver: Receiver): Sending
  /** Closes idle connections now and busy ones as they finish. Sending still works. */
  retire(): void
}
