/** Turns one connection's bytes into messages, through llhttp. It reads both requests and answers. */
import { type HeaderList, MAX_HEADER_BYTES } from '../model/headers.ts'
import { Fields } from './fields.ts'
import { BODY, found, Parser, WINDOW_BYTES } from './llhttp.ts'
import { type Mended, OldHead } from './old-head.ts'

/** Most heads fit, and what is pipelined behind one is not copied for nothing. */
const HEAD_WINDOW_BYTES = 4096

export interface Head {
  /** Empty in an answer. */
  readonly method: string
  /** Zero in a request. */
  readonly status: number
  /** A request's target, or an answer's reason phrase. */
  readonly line: string
  readonly headers: HeaderList
  readonly isHttp11: boolean
  readonly keepsAlive: boolean
  readonly isUpgrade: boolean
  /** Only the connection's close will end the body. */
  readonly runsUntilClose: boolean
}

/** Hears of one message. Every Buffer is borrowed: its bytes are overwritten once the method returns. */
export interface MessageHandler {
  onHead(head: Head): void
  onBody(piece: Buffer): void
  /** `rest` came after the message, and has not been read. */
  onEnd(trailers: HeaderList | undefined, rest: Buffer | null): void
  /** `flaw` is what llhttp says, or null for headers past the limit. Nothing more is read. */
  onUnreadable(flaw: string | null): void
}

export class MessageReader {
  /** The next answer is to a HEAD request. */
  answersHead = false
  private readonly readsAnswers: boolean
  private readonly parser: Parser
  private readonly fields = new Fields()
  private stage: 'between' | 'head' | 'body' | 'ended' | 'stopped' | 'closed' = 'between'
  private trailers: HeaderList | undefined = undefined
  /** What earlier reads brought of this head, in case it has to be mended. */
  private headSoFar = ''
  private refused: { readonly head: OldHead; readonly flaw: string } | null = null
  private mended: Mended | null = null

  constructor(reads: 'requests' | 'answers') {
    this.readsAnswers = reads === 'answers'
    this.parser = new Parser(this.readsAnswers)
  }

  get isInHead(): boolean {
    return this.stage === 'head'
  }

  /** Reads the first `length` bytes, up to the end of one message. It may move them about. */
  read(bytes: Buffer, length: number, handler: MessageHandler): void {
    let at = 0
    while (at < length && this.wantsBytes()) {
      at = this.refused === null ? this.step(bytes, at, length, handler) : this.collect(bytes, at, length, handler)
    }
    if (this.stage !== 'ended') return
    this.stage = 'between'
    handler.onEnd(this.trailers, at < length ? bytes.subarray(at, length) : null)
  }

  /** The handler hears nothing more. */
  close(): void {
    if (this.stage !== 'closed') this.parser.free()
    this.stage = 'closed'
  }

  private isReading(): boolean {
    return this.stage !== 'stopped' && this.stage !== 'closed'
  }

  private wantsBytes(): boolean {
    return this.stage !== 'ended' && this.isReading()
  }

  /** The result is where to go on from. All of `found` is used before the handler runs, since that may parse too. */
  private step(bytes: Buffer, from: number, length: number, handler: MessageHandler): number {
    const { parser, fields } = this
    const to = Math.min(length, from + (this.stage === 'body' ? WINDOW_BYTES : HEAD_WINDOW_BYTES))
    const flaw = parser.parse(bytes, from, to, this.answersHead)
    const { headEnd, spansEnd, messageEnd } = found
    let head: Head | null = null
    if (this.stage !== 'body') {
      if (headEnd < 0 && flaw !== null) return this.refuse(flaw, from, handler)
      fields.add(bytes, 0, headEnd < 0 ? spansEnd : headEnd)
      if (headEnd < 0) return this.awaitHead(bytes, from, to, handler)
      if (fields.bytes > MAX_HEADER_BYTES) return this.stop(null, handler)
      head = this.takeHead()
    }

    const bodyAt = Math.max(headEnd, 0)
    let trailersAt = bodyAt
    while (trailersAt < spansEnd && found.spans[trailersAt] === BODY) trailersAt += 3
    const body = trailersAt === bodyAt ? null : joinBody(bytes, bodyAt, trailersAt)
    fields.add(bytes, trailersAt, spansEnd)
    const hasLongTrailers = fields.bytes > MAX_HEADER_BYTES
    const hasEnded = messageEnd >= 0
    if (hasEnded) {
      this.trailers = fields.bytes > 0 ? fields.take() : undefined
      parser.reset()
    }
    // RFC 9110, 15.2: a client must accept a 1xx that it did not ask for.
    if (hasEnded && head !== null && head.status >= 100 && head.status < 200 && head.status !== 101) {
      this.stage = 'between'
      return messageEnd
    }

    this.stage = hasEnded ? 'ended' : 'body'
    if (head !== null) handler.onHead(head)
    if (body !== null && this.isReading()) handler.onBody(body)
    if (flaw !== null || hasLongTrailers) return this.stop(flaw, handler)
    return hasEnded ? messageEnd : to
  }

  private awaitHead(bytes: Buffer, from: number, to: number, handler: MessageHandler): number {
    if (found.hasBegun) this.stage = 'head'
    if (this.stage === 'head') this.headSoFar += bytes.toString('latin1', from, to)
    return this.headSoFar.length > MAX_HEADER_BYTES ? this.stop(null, handler) : to
  }

  private takeHead(): Head {
    const { parser, fields } = this
    const written = this.mended?.line
    const head = {
      method: this.readsAnswers ? '' : (written?.method ?? parser.method),
      status: found.status,
      line: written?.target ?? fields.line,
      headers: fields.take(),
      isHttp11: parser.isHttp11,
      keepsAlive: found.keepsAlive,
      isUpgrade: found.isUpgrade,
      runsUntilClose: found.runsUntilClose,
    }
    this.headSoFar = ''
    this.mended = null
    return head
  }

  private refuse(flaw: string, from: number, handler: MessageHandler): number {
    if (this.mended !== null) return this.stop(flaw, handler)
    this.stage = 'head'
    this.refused = { head: new OldHead(this.readsAnswers), flaw }
    this.fields.take()
    this.parser.reset()
    return from
  }

  /** Gathers the rest of a head that llhttp has refused, and reads it again once it is mended. */
  private collect(bytes: Buffer, from: number, length: number, handler: MessageHandler): number {
    const { head, flaw } = this.refused as NonNullable<MessageReader['refused']>
    const to = Math.min(length, from + HEAD_WINDOW_BYTES)
    const text = this.headSoFar + bytes.toString('latin1', from, to)
    const mended = head.add(head.length === 0 ? text.replace(/^[\r\n]+/, '') : text)
    this.headSoFar = ''
    if (mended === 'not_http') return this.stop(flaw, handler)
    if (mended === null) return head.length > MAX_HEADER_BYTES ? this.stop(null, handler) : to
    this.refused = null
    this.mended = mended
    for (let at = 0; at < mended.bytes.length && this.wantsBytes(); ) {
      at = this.step(mended.bytes, at, mended.bytes.length, handler)
    }
    return to - mended.unused
  }

  private stop(flaw: string | null, handler: MessageHandler): number {
    if (this.isReading()) {
      this.stage = 'stopped'
      handler.onUnreadable(flaw)
    }
    return Number.POSITIVE_INFINITY
  }
}

/** Moves a read's chunks together, over the sizes between them, so that they go on as one piece. */
function joinBody(bytes: Buffer, from: number, to: number): Buffer {
  const { spans } = found
  let end = spans[from + 2] as number
  for (let i = from + 3; i < to; i += 3) {
    bytes.copyWithin(end, spans[i + 1] as number, spans[i + 2])
    end += (spans[i + 2] as number) - (spans[i + 1] as number)
  }
  return bytes.subarray(spans[from + 1], end)
}
