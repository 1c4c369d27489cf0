/** The metrics of calls and dependencies. Every label value comes from the config or from a fixed list. */
import type { Registry } from 'prom-client'
import type { Clock } from '../model/clock.ts'
import { BREAKER_STATES } from '../model/words.ts'
import type { Breaker } from '../policy/breaker.ts'
import type { Bulkhead } from '../policy/bulkhead.ts'
import { BUCKET_BOUNDS_MS, type DependencyMeter, type Durations, type RouteMeter } from './meters.ts'
import { addFamily, type Series } from './metric-family.ts'

const QUANTILES = [0.5, 0.9, 0.99, 0.999]
const BUCKET_LABELS = [...BUCKET_BOUNDS_MS.map((ms) => String(ms / 1000)), '+Inf']

/** What a scrape reads of a dependency. */
export interface Measured {
  readonly name: string
  readonly meter: DependencyMeter
  readonly bulkhead: Bulkhead
  /** By route; the dependency's own is under `default`. */
  readonly breakers: ReadonlyMap<string, Breaker>
  readonly cache: { readonly sizeBytes: number }
}

type Labels = Series['labels']

/** Read at one moment, although a large scrape may pause between its series. */
function histogram(name: string, labels: Labels, durations: Durations): Series[] {
  let value = 0
  const metricName = `${name}_bucket`
  const buckets = BUCKET_LABELS.map((le, index) => {
    value += durations.buckets[index] as number
    return { metricName, labels, le, value }
  })
  return [...buckets, ...totals(name, labels, [durations])]
}

function* totals(name: string, labels: Labels, parts: readonly Durations[]): Iterable<Series> {
  yield { metricName: `${name}_sum`, labels, value: parts.reduce((sum, part) => sum + part.sumMs, 0) / 1000 }
  yield { metricName: `${name}_count`, labels, value: parts.reduce((sum, part) => sum + part.count, 0) }
}

export function addCallMetrics(registry: Registry, dependencies: () => Iterable<Measured>, clock: Clock): void {
  type Type = Parameters<typeof addFamily>[2]
  const each = (
    name: string,
    type: Type,
    help: string,
    read: (d: Measured, labels: Labels) => Iterable<Series>,
  ): void =>
    addFamily(registry, name, type, help, function* () {
      for (const dependency of dependencies()) yield* read(dependency, { dependency: dependency.name })
    })
  const perDependency = (name: string, type: Type, help: string, read: (d: Measured) => number): void =>
    each(name, type, help, (dependency, labels) => [{ labels, value: read(dependency) }])
  const perRoute = (
    name: string,
    type: Type,
    help: string,
    read: (m: RouteMeter, l: Labels) => Iterable<Series>,
  ): void =>
    each(name, type, help, function* ({ meter }, labels) {
      for (const [route, routeMeter] of meter.routes) yield* read(routeMeter, { ...labels, route })
    })
  const durations = (name: string, help: string, read: (meter: RouteMeter) => Durations): void =>
    perRoute(name, 'histogram', help, (meter, labels) => histogram(name, labels, read(meter)))

  perRoute('outrigger_calls_total', 'counter', 'What the application got.', ({ calls }, labels) =>
    [...calls].map(([source, reason, value]) => ({ labels: { ...labels, source, reason }, value })),
  )
  perRoute('outrigger_calls_abandoned_total', 'counter', 'Calls whose caller hung up first.', (meter, labels) => [
    { labels, value: meter.abandoned },
  ])
  durations('outrigger_call_duration_seconds', 'How long callers waited.', (meter) => meter.callDurations)
  perRoute('outrigger_attempts_total', 'counter', 'What the dependency did.', ({ attempts }, labels) =>
    [...attempts].map(([verdict, cause, value]) => ({ labels: { ...labels, verdict, cause }, value })),
  )
  durations('outrigger_attempt_duration_seconds', 'How long attempts took.', (meter) => meter.attemptDurations)
  each('outrigger_latency_seconds', 'summary', 'Attempts of the last one to two minutes.', ({ meter }, labels) => [
    ...meter.latency
      .quantilesMs(QUANTILES, clock.now())
      .map((ms, index) => ({ labels: { ...labels, quantile: QUANTILES[index] as number }, value: ms / 1000 })),
    ...totals(
      'outrigger_latency_seconds',
      labels,
      [...meter.routes.values()].map((route) => route.attemptDurations),
    ),
  ])
  perDependency('outrigger_error_ratio', 'gauge', "The share of the last minute's attempts that failed.", ({ meter }) =>
    meter.errorRatio(clock.now()),
  )
  each('outrigger_breaker_state', 'gauge', '1 for the state that the breaker is in.', ({ breakers }, labels) =>
    [...breakers].flatMap(([route, breaker]) =>
      BREAKER_STATES.map((state) => ({ labels: { ...labels, route, state }, value: Number(breaker.state === state) })),
    ),
  )
  perDependency('outrigger_breaker_openings_total', 'counter', 'Outages noticed.', (d) => d.meter.breakerOpenings)
  perDependency('outrigger_bulkhead_in_flight', 'gauge', 'Attempts in flight.', (d) => d.bulkhead.inFlight)
  perDependency('outrigger_bulkhead_waiting', 'gauge', 'Calls waiting for a slot.', (d) => d.bulkhead.waiting)
  perDependency('outrigger_bulkhead_max', 'gauge', 'The most attempts in flight.', (d) => d.bulkhead.settings.max)
  perDependency('outrigger_retries_denied_total', 'counter', 'Retries over budget.', (d) => d.meter.retriesDenied)
  perDependency('outrigger_streams_cut_total', 'counter', 'Answers cut after their head.', (d) => d.meter.streamsCut)
  perDependency('outrigger_cache_bytes', 'gauge', 'Memory held by stored answers.', (d) => d.cache.sizeBytes)
}
