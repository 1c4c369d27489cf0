/** The network and the dependencies behind it. It keeps a record of every attempt, as a dependency would see it. */
import { headerValue } from '../../src/model/headers.ts'
import type { Outgoing, Receiver, Sending, Transport } from '../../src/upstream/transport.ts'
import type { Chance } from './chance.ts'
import type { Script } from './draw-script.ts'
import { type Manner, piecesOf, REPLIES, type Reply } from './replies.ts'
import type { Exchange, Life, Story } from './story.ts'
import type { Time } from './time.ts'

export const STEADY_MS = 7
export const ORIGIN_MAX_AGE_S = 1

export class Vendor {
  /** The exchanges that have not ended. */
  readonly open = new Set<Wire>()
  readonly time: Time
  readonly chance: Chance
  readonly story: Story
  private readonly weather: Script['weather']

  constructor(time: Time, chance: Chance, story: Story) {
    this.time = time
    this.chance = chance
    this.story = story
    this.weather = story.script.weather
  }

  transport(life: Life, origin: string): Transport {
    const dependency = /\/\/([a-z]+)/.exec(origin)?.[1] as string
    return { send: (outgoing, receiver) => this.begin(life, origin, dependency, outgoing, receiver), retire() {} }
  }

  /** The process is gone, and its sockets with it. */
  cutOff(life: Life): void {
    for (const wire of this.open) if (wire.exchange.life === life) wire.abort()
  }

  private begin(life: Life, origin: string, dependency: string, outgoing: Outgoing, receiver: Receiver): Sending {
    const { chance, time, story } = this
    const spell = this.weather[dependency]?.findLast(({ from }) => from <= time.now)
    let manner: Manner = spell && chance.is(spell.odds) ? chance.pick(...spell.faults) : 'ok'
    if (manner === 'ok' && headerValue(outgoing.headers, 'if-none-match') && chance.is(0.7)) manner = 'notModified'
    const reply: Reply = REPLIES[manner]
    const exchange: Exchange = {
      number: story.exchanges.length + 1,
      callId: headerValue(outgoing.headers, 'x-request-id') ?? '',
      life,
      origin,
      dependency,
      outgoing,
      manner,
      verdict: (story.script.hasRules && reply.byRule) || reply.means,
      retryAfterMs: (reply.status ?? 0) >= 429 ? chance.pick(...spell.retryAftersMs) : undefined,
      startedAt: time.now,
      upload: [],
    }
    story.exchanges.push(exchange)
    story.tell(`${exchange.callId} begins exchange ${exchange.number} with ${origin}, which will be ${manner}`)
    const latencyMs = spell ? spell.latencyMs * chance.scale(1 / spell.spread, spell.spread) : STEADY_MS
    const isReused = !spell || (!outgoing.needsNewConnection && !reply.dial && chance.is(0.6))
    const wire = new Wire(this, exchange, receiver, latencyMs)
    this.open.add(wire)
    wire.dial(isReused)
    return wire
  }
}

/** One exchange under way. */
class Wire implements Sending {
  readonly exchange: Exchange
  private readonly vendor: Vendor
  private readonly receiver: Receiver
  private readonly reply: Reply
  private readonly latencyMs: number
  private whenResumed: (() => void) | null = null

  constructor(vendor: Vendor, exchange: Exchange, receiver: Receiver, latencyMs: number) {
    this.vendor = vendor
    this.exchange = exchange
    this.receiver = receiver
    this.reply = REPLIES[exchange.manner]
    this.latencyMs = latencyMs
  }

  dial(isReused: boolean): void {
    const { dial } = this.reply
    if (dial === 'never') return
    this.after(isReused ? 0 : this.latencyMs / 4, () => {
      if (dial) return this.breakOff(dial)
      this.exchange.sentAt = this.vendor.time.now
      this.receiver.onSending(isReused)
      const { body } = this.exchange.outgoing
      if (body === null || Buffer.isBuffer(body)) this.think()
      else this.readUpload(body).catch(() => this.breakOff('reset'))
    })
  }

  resume(): void {
    if (this.whenResumed) this.after(0, this.whenResumed)
    this.whenResumed = null
  }

  abort(): void {
    this.end('aborted')
  }

  private async readUpload(body: AsyncIterable<Buffer>): Promise<void> {
    // A dependency may refuse an upload before it has all of it.
    const isHasty = this.exchange.verdict !== 'success' && this.vendor.chance.is(0.3)
    if (isHasty) this.think()
    for await (const piece of body) {
      if (this.exchange.ending) return
      this.exchange.upload.push(piece)
    }
    this.exchange.uploadedAt = this.vendor.time.now
    if (!isHasty) this.think()
  }

  private think(): void {
    this.after(this.latencyMs, () => {
      const { status } = this.reply
      const pieces = piecesOf(this.reply, this.exchange.number)
      if (status !== undefined) {
        this.exchange.headAt = this.vendor.time.now
        this.receiver.onHead({ status, headers: this.headers(pieces) })
      }
      this.write(this.reply.breaks ? pieces.slice(0, -1) : pieces)
    })
  }

  private headers(pieces: readonly Buffer[]): string[] {
    const { number, retryAfterMs } = this.exchange
    const { shape } = this.reply
    const length = pieces.reduce((sum, piece) => sum + piece.length, 0)
    const headers = ['X-Exchange', `${number}`, 'Set-Cookie', `session=${number}`, 'ETag', '"tag"']
    headers.push('Cache-Control', `public, max-age=${ORIGIN_MAX_AGE_S}`)
    if (retryAfterMs) headers.push('Retry-After', `${retryAfterMs / 1000}`)
    if (shape === 'events') headers.push('Content-Type', 'text/event-stream')
    else if (shape !== 'chunks' && length > 0) headers.push('Content-Length', `${length}`)
    return headers
  }

  private write([piece, ...rest]: readonly Buffer[]): void {
    const { breaks, shape } = this.reply
    if (this.exchange.ending) return
    if (piece === undefined) {
      if (breaks === undefined && this.end('whole')) this.receiver.onEnd(undefined)
      else if (breaks !== undefined && breaks !== 'never') this.breakOff(breaks)
    } else if (!this.lend(piece)) this.whenResumed = () => this.write(rest)
    else if (shape === undefined && breaks === undefined) this.write(rest)
    else this.after(this.latencyMs * this.vendor.chance.next(), () => this.write(rest))
  }

  /** As a socket's buffer is, the piece is overwritten once the receiver has seen it. */
  private lend(piece: Buffer): boolean {
    const borrowed = Buffer.from(piece)
    const wantsMore = this.receiver.onData(borrowed)
    borrowed.fill('#')
    return wantsMore
  }

  private breakOff(cause: Parameters<Receiver['onBreak']>[0]): void {
    if (this.end('broken')) this.receiver.onBreak(cause, 'simulated')
  }

  private end(ending: NonNullable<Exchange['ending']>): boolean {
    if (!this.vendor.open.delete(this)) return false
    this.exchange.ending = ending
    this.exchange.endedAt = this.vendor.time.now
    this.vendor.story.tell(
      `exchange ${this.exchange.number} ends ${ending}${this.exchange.sentAt === undefined ? ', unsent' : ''}`,
    )
    return true
  }

  private after(delayMs: number, act: () => void): void {
    this.vendor.time.after(delayMs, () => this.exchange.ending || act())
  }
}
