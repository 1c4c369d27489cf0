/** One attempt, from its slot to the end of its answer. Whatever happens, `close` gives back slot and timer once. */
import { type Duplex, Readable } from 'node:stream'
import type { HeaderList } from '../model/headers.ts'
import { type AnswerHead, isUpload, type StreamedAnswer, type Upload } from '../model/http.ts'
import { formatDuration } from '../model/units.ts'
import type { Breakdown } from '../model/words.ts'
import type { Permit, Sample } from '../policy/breaker.ts'
import { SAMPLE_OF } from '../policy/verdict.ts'
import type { Token } from '../upstream/oauth2.ts'
import type { Receiver, Sending } from '../upstream/transport.ts'
import { HeldBytes } from '../wire/held-bytes.ts'
import { pieceOf } from '../wire/pieces.ts'
import { releaseSlots } from './admission.ts'
import { answered, brokenOff, describeLimit } from './attempt-outcome.ts'
import { SMALL_BODY_BYTES } from './buffer-budget.ts'
import { holdingOf, statedLength } from './holding.ts'
import type { Leg } from './leg.ts'
import type { Outcome } from './outcome.ts'
import { outgoingHeaders, outgoingPath } from './outgoing.ts'
import { type Limit, Watch, type Watched } from './watch.ts'

/** The fault is this process's, and says nothing of the dependency. */
const OUT_OF_DESCRIPTORS = /\bE[MN]FILE\b/

export class Attempt implements Receiver, Watched {
  /** What the breaker should make of it. */
  sample: Sample = 'ignored'
  token: Token | null = null
  isOnReusedConnection = false
  private readonly leg: Leg
  private readonly permit: Permit | null
  private readonly startedAt: number
  private readonly watch: Watch
  /** Null once the outcome is out, which for a streamed answer is its commit. */
  private resolve: ((outcome: Outcome) => void) | null = null
  private sending: Sending | null = null
  private isSent = false
  private isClosed = false
  private hasSlots = true
  private awaitsCaller = false
  private head: AnswerHead | null = null
  private readonly held = new HeldBytes()
  private budgetedBytes = 0
  private streamed: StreamedAnswer | null = null

  /** Takes over the slots that admission gave. `cutAt` is when the call has no more time for it. */
  constructor(leg: Leg, permit: Permit | null, now: number, cutAt: number) {
    const { route, call } = leg
    const slowAt = now + (route.breaker?.slowCallMs ?? Number.POSITIVE_INFINITY)
    this.leg = leg
    this.permit = permit
    this.startedAt = now
    this.watch = new Watch(call.world.clock, route.settings.timeout, this, now, cutAt, slowAt)
  }

  run(needsNewConnection: boolean): Promise<Outcome> {
    const { call, route } = this.leg
    const { tokens } = route.link
    return new Promise((resolve) => {
      this.resolve = resolve
      call.abortAttempt = () => this.giveUp('the caller hung up, or Outrigger is stopping')
      this.token = tokens?.current() ?? null
      if (tokens === null || this.token !== null) return this.send(needsNewConnection, this.startedAt)
      this.watch.start(this.startedAt)
      void tokens.fetch().then((token) => {
        if (typeof token === 'string') return this.onBreak('token', token)
        this.token = token
        if (!this.isClosed) this.send(needsNewConnection, call.world.clock.now())
      })
    })
  }

  /** A failed answer that still streams is kept in case no retry does better, but must not stand in that retry's way. */
  releaseSlots(): void {
    if (!this.hasSlots) return
    this.hasSlots = false
    releaseSlots(this.leg.route)
  }

  onSending(isReusedConnection: boolean): void {
    this.isSent = true
    this.isOnReusedConnection = isReusedConnection
    this.watch.connected()
  }

  onHead(head: AnswerHead): void {
    const { call, route } = this.leg
    const length = statedLength(head)
    const holding = holdingOf(this.leg, head, length)
    this.head = head
    const bytes = length ?? 0
    if (holding === 'if_room' && call.world.buffers.tryTake(route.target.name, bytes, route.settings.maxBufferBytes)) {
      this.budgetedBytes = bytes
    }
    if (holding === 'hold' || this.budgetedBytes > 0) {
      this.held.expected = bytes
      return
    }
    // What came in the same packet as the head is read first: a short answer is then whole, and needs no stream.
    queueMicrotask(() => this.commit())
  }

  onData(chunk: Buffer): boolean {
    this.watch.moved()
    if (this.streamed !== null) return this.streamed.body.push(pieceOf(chunk))
    this.held.add(chunk)
    if (this.held.length > this.leg.route.settings.maxBufferBytes) this.commit()
    return true
  }

  onEnd(trailers: HeaderList | undefined): void {
    this.close()
    if (this.streamed !== null) {
      this.streamed.trailers = trailers
      this.streamed.body.push(null)
      return
    }
    const { status, statusText, headers } = this.head as AnswerHead
    this.settle(answered(this.leg, { status, statusText, headers, body: this.held.take(), trailers }))
  }

  onUpgrade(head: AnswerHead, socket: Duplex): void {
    this.close()
    socket.on('error', () => {})
    this.settle(answered(this.leg, { ...head, body: socket }))
  }

  onBreak(cause: Breakdown, detail: string, sample?: Sample): void {
    if (this.isClosed) return
    this.sending?.abort()
    this.close()
    if (this.streamed === null) {
      this.settle(brokenOff(this.leg, cause, detail, this.isSent), OUT_OF_DESCRIPTORS.test(detail) ? 'ignored' : sample)
      return
    }
    this.leg.route.dependency.meter.streamsCut++
    this.streamed.body.destroy(new Error(detail))
  }

  onSlow(): void {
    const { call, route } = this.leg
    if (route.breaker === null || this.permit === null) return
    const waited = formatDuration(route.breaker.slowCallMs ?? 0)
    call.note('breaker.slowCall', `no answer from ${route.label} after ${waited}`, 'counted as a failure')
    route.breaker.record(this.permit, 'bad', call.world.clock.now())
  }

  onLimit(limit: Limit): void {
    const { call, route } = this.leg
    const detail = describeLimit(this.leg, limit)
    const { attemptMs, totalMs } = route.settings.timeout
    const hadFairTime = call.world.clock.now() - this.startedAt >= Math.min(attemptMs, totalMs) / 3
    if (limit === 'stall' && this.awaitsCaller) this.giveUp(detail)
    else if (limit === 'total' && call.isImpatient) this.giveUp(detail)
    else this.onBreak('timeout', detail, limit === 'total' && !hadFairTime ? this.sampleForGivingUp() : 'bad')
  }

  private giveUp(detail: string): void {
    this.onBreak('caller_gave_up', detail, this.awaitsCaller ? 'ignored' : this.sampleForGivingUp())
  }

  private sampleForGivingUp(): Sample {
    const { call, route } = this.leg
    const since = this.startedAt + this.watch.pausedMs()
    return route.breaker?.sampleForGivingUp(since, call.world.clock.now()) ?? 'ignored'
  }

  private send(needsNewConnection: boolean, now: number): void {
    const { route, request, effect } = this.leg
    const { method, body, upgrade } = request
    const transport = route.dependency.drill?.wrap(route.link.transport, effect, this.leg.call) ?? route.link.transport
    const outgoing = {
      method,
      path: outgoingPath(route, request),
      headers: outgoingHeaders(route, request, this.token),
      body: isUpload(body) ? this.upload(body) : body,
      length: isUpload(body) ? body.length : null,
      upgrade,
      needsNewConnection,
    }
    this.watch.connecting(now)
    this.sending = transport.send(outgoing, this)
  }

  private async *upload({ stream }: Upload): AsyncIterable<Buffer> {
    const { call } = this.leg
    call.isBodySpent = true
    this.watch.streaming()
    this.awaitsCaller = true
    for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
      this.awaitsCaller = false
      this.watch.moved()
      yield chunk
      this.awaitsCaller = true
    }
    this.awaitsCaller = false
    if (this.resolve !== null) call.deadline += this.watch.resume()
  }

  private commit(): void {
    if (this.resolve === null) return
    const body = new Readable({
      highWaterMark: SMALL_BODY_BYTES,
      read: () => {
        this.watch.moved()
        this.sending?.resume()
      },
      destroy: (error, done) => {
        if (!this.isClosed) this.sending?.abort()
        this.close()
        done(error)
      },
    })
    // It may be cut before anyone reads it; the reader then finds it destroyed.
    body.on('error', () => {})
    if (this.held.length > 0) body.push(this.held.take())
    this.streamed = { ...(this.head as AnswerHead), body }
    this.watch.streaming()
    this.settle(answered(this.leg, this.streamed))
  }

  private settle(outcome: Outcome, sample?: Sample): void {
    const { call, route } = this.leg
    const { resolve } = this
    const { verdict, cause } = outcome
    if (resolve === null || verdict === null || cause === null) return
    const now = call.world.clock.now()
    this.resolve = null
    this.sample = sample ?? SAMPLE_OF[verdict]
    call.abortAttempt = null
    route.meter.countAttempt(verdict, cause, now - this.startedAt, now)
    resolve(outcome)
  }

  private close(): void {
    if (this.isClosed) return
    const { call, route } = this.leg
    this.isClosed = true
    this.watch.stop()
    if (this.budgetedBytes > 0) call.world.buffers.giveBack(route.target.name, this.budgetedBytes)
    this.releaseSlots()
  }
}
