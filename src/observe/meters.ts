/** Plain counts, cheap enough for every call. They become metrics only when scraped. */
import { createHistogram, type RecordableHistogram } from 'node:perf_hooks'
import type { CallRecord } from '../model/record.ts'
import type { Cause, Reason, Source, Verdict } from '../model/words.ts'
import { RollingCounts } from '../policy/rolling-counts.ts'
import { SAMPLE_OF } from '../policy/verdict.ts'
import { AnswerTimes } from './answer-times.ts'

export const BUCKET_BOUNDS_MS = [1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 120_000] as const

export class Durations {
  /** Not cumulative; the last is beyond every bound. */
  readonly buckets = new Float64Array(BUCKET_BOUNDS_MS.length + 1)
  count = 0
  sumMs = 0

  add(ms: number): void {
    let bucket = 0
    while (bucket < BUCKET_BOUNDS_MS.length && ms > (BUCKET_BOUNDS_MS[bucket] as number)) bucket++
    this.buckets[bucket] = (this.buckets[bucket] as number) + 1
    this.count++
    this.sumMs += ms
  }
}

/** Counts by a pair of labels. Few pairs occur, so a list is both smaller and quicker than a map. */
export class Tally<A extends string, B extends string> {
  private readonly cells: { readonly a: A; readonly b: B; count: number }[] = []

  add(a: A, b: B, count = 1): void {
    const cell = this.cells.find((one) => one.a === a && one.b === b)
    if (cell) cell.count += count
    else this.cells.push({ a, b, count })
  }

  *[Symbol.iterator](): Iterator<[A, B, number]> {
    for (const { a, b, count } of this.cells) yield [a, b, count]
  }
}

const RECENT_MS = 60_000

function newSketch(): RecordableHistogram {
  return createHistogram({ lowest: 1, highest: 2 ** 36, figures: 2 })
}

/** The durations of the last one to two minutes, to within a percent. */
class RecentLatency {
  private current: RecordableHistogram | null = null
  private previous: RecordableHistogram | null = null
  private turnAt = 0

  add(ms: number, now: number): void {
    this.turn(now)
    this.current ??= newSketch()
    this.current.record(Math.ceil(ms * 1000) || 1)
  }

  /** NaN for each if there were no attempts. */
  quantilesMs(quantiles: readonly number[], now: number): number[] {
    this.turn(now)
    const sketches = [this.current, this.previous].filter((sketch) => sketch !== null)
    if (sketches.length === 0) return quantiles.map(() => Number.NaN)
    const merged = newSketch()
    for (const sketch of sketches) merged.add(sketch)
    return quantiles.map((quantile) => merged.percentile(quantile * 100) / 1000)
  }

  private turn(now: number): void {
    if (now < this.turnAt) return
    this.previous = now < this.turnAt + RECENT_MS ? this.current : null
    this.current = null
    this.turnAt = (Math.floor(now / RECENT_MS) + 1) * RECENT_MS
  }
}

export class RouteMeter {
  readonly calls = new Tally<Source, Reason | 'none'>()
  readonly attempts = new Tally<Verdict, Cause>()
  readonly callDurations = new Durations()
  readonly attemptDurations = new Durations()
  /** Of attempts that the dependency dealt with, for the report's suggested timeouts. */
  readonly answerTimes = new AnswerTimes()
  abandoned = 0
  private readonly dependency: DependencyMeter

  constructor(dependency: DependencyMeter) {
    this.dependency = dependency
    // Present from the start, so that a rate is zero rather than absent and the first failure shows as a rise.
    this.calls.add('live', 'none', 0)
    this.attempts.add('success', 'status', 0)
    this.attempts.add('failed', 'status', 0)
    this.attempts.add('failed', 'timeout', 0)
    this.attempts.add('not_processed', 'connect', 0)
  }

  countCall({ source, reason, durationMs }: CallRecord): void {
    if (source === null) {
      this.abandoned++
      return
    }
    this.calls.add(source, reason ?? 'none')
    this.callDurations.add(durationMs)
  }

  countAttempt(verdict: Verdict, cause: Cause, durationMs: number, now: number): void {
    this.attempts.add(verdict, cause)
    this.attemptDurations.add(durationMs)
    if (cause === 'caller_gave_up') return
    if (SAMPLE_OF[verdict] === 'good') this.answerTimes.add(durationMs)
    this.dependency.errors.add(now, 1, SAMPLE_OF[verdict] === 'bad' ? 1 : 0)
    this.dependency.latency.add(durationMs, now)
  }
}

export class DependencyMeter {
  /** Only routes that have had a call, so that a large config does not make a large scrape. */
  readonly routes = new Map<string, RouteMeter>()
  /** Attempts of the last minute; the hits are the failed ones. */
  readonly errors = new RollingCounts(RECENT_MS)
  readonly latency = new RecentLatency()
  retriesDenied = 0
  streamsCut = 0
  breakerOpenings = 0

  route(name: string): RouteMeter {
    let meter = this.routes.get(name)
    if (meter === undefined) {
      meter = new RouteMeter(this)
      this.routes.set(name, meter)
    }
    return meter
  }

  /** Calls and attempts so far. It rises with every count, so an idle dependency need not be read. */
  get activity(): number {
    let count = 0
    for (const one of this.routes.values())
      count += one.callDurations.count + one.abandoned + one.attemptDurations.count
    return count
  }

  errorRatio(now: number): number {
    const { total, hits } = this.errors.read(now)
    return total === 0 ? 0 : hits / total
  }
}
