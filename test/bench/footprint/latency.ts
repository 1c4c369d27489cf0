import type { Track } from '../cpu/rounds.ts'
import { pathsOf, setupOf } from '../cpu/scenarios.ts'
import { type Caller, newCaller } from '../harness/caller.ts'
import { figure, metOrMissed, printTable } from '../harness/markdown.ts'
import { openLoop } from '../harness/open-loop.ts'
import { median, quantile } from '../harness/statistics.ts'

const PER_SECOND = 1000
const WARM_UP_CALLS = 10_000
const TARGET_P99_MS = 1

/** What each entrant adds to a call's time, against calls straight to the dependency in the same round. */
export async function printAddedLatency({ scenario, upstream, lanes: running }: Track, rounds: number): Promise<void> {
  const [path] = pathsOf(setupOf(scenario, upstream))

  async function timeCall(caller: Caller): Promise<number> {
    const startMs = performance.now()
    const { status, text } = await caller.get(path)
    if (text !== upstream.goodBody) throw new Error(`A wrong answer voids the latency figures: ${status} ${text}`)
    return performance.now() - startMs
  }
  const oneSecond = (caller: Caller) =>
    openLoop({ startMs: performance.now(), perSecond: PER_SECOND, count: PER_SECOND }, () => timeCall(caller))

  const direct = newCaller(upstream.port)
  // The entrants are warm already; this is for the caller's own code.
  for (let calls = 0; calls < WARM_UP_CALLS; calls++) await timeCall(direct)
  const lanes = running.map(({ entrant, place }) => ({
    entrant,
    caller: newCaller(place.port),
    p50Ms: [] as number[],
    p99Ms: [] as number[],
  }))
  for (let round = 0; round < rounds; round++) {
    const baseMs = await oneSecond(direct)
    for (const { caller, p50Ms, p99Ms } of lanes) {
      const timesMs = await oneSecond(caller)
      p50Ms.push(median(timesMs) - median(baseMs))
      p99Ms.push(quantile(timesMs, 0.99) - quantile(baseMs, 0.99))
    }
  }
  await Promise.all([direct.close(), ...lanes.map(({ caller }) => caller.close())])

  const rows = lanes.map(({ entrant, p50Ms, p99Ms }) => [
    entrant.label,
    `${figure(median(p50Ms), 2)} ms`,
    `${figure(median(p99Ms), 2)} ms`,
    `${figure(Math.max(...p99Ms), 2)} ms`,
    entrant.name === 'outrigger' ? `p99 under ${TARGET_P99_MS} ms: ${metOrMissed(median(p99Ms) < TARGET_P99_MS)}` : '',
  ])
  const head = ['Contender', 'p50', 'p99', 'p99 in the worst round', 'Target']
  printTable(`Latency added at 1,000 calls a second, median of ${rounds} rounds`, head, rows)
}
