import type { Entrant } from '../contenders/entrants.ts'
import { figure, metOrMissed, printTable } from '../harness/markdown.ts'
import { median, sum } from '../harness/statistics.ts'
import type { Scenario } from './scenarios.ts'
import type { Counts } from './wrk.ts'

export interface Round extends Counts {
  microsecondsPerCall: number
}

export interface Series {
  entrant: Entrant
  rounds: Round[]
}

export interface Result {
  scenario: Scenario
  series: Series[]
}

/** The most of each peer's CPU that Outrigger may use in the headline scenario. */
const TARGETS: Record<string, number> = { caddy: 1 / 2, cockatiel: 1 / 2, traefik: 1 / 2, 'fastify-proxy': 1 / 2 }

const costs = ({ rounds }: Series) => rounds.map(({ microsecondsPerCall }) => microsecondsPerCall)

function costOf(series: Series): string {
  const microseconds = median(costs(series))
  return microseconds < 1000 ? `${figure(microseconds)} µs` : `${figure(microseconds / 1000, 1)} ms`
}

/** An error is often cheaper than an answer, so one of them voids the figure. */
export function faultOf({ rounds }: Series): string | undefined {
  const wrong = rounds.find(({ wrong }) => wrong > 0)
  if (wrong) return `${figure(sum(rounds.map(({ wrong }) => wrong)))} wrong, such as: ${wrong.wrongSample}`
  return rounds.some(({ right }) => right === 0) ? 'a round with no answer' : undefined
}

const oursIn = (result?: Result) =>
  result?.series.find((series) => series.entrant.name === 'outrigger' && !faultOf(series))

function ratioTo(theirs: Series, result: Result): number | undefined {
  const ours = oursIn(result)
  return ours && ours !== theirs ? median(costs(ours).map((cost, round) => cost / costs(theirs)[round])) : undefined
}

function printFaults({ scenario, series }: Result): void {
  for (const each of series.filter(faultOf)) {
    console.log(`\n${each.entrant.label} is void in ${scenario.name}: ${faultOf(each)}`)
  }
}

export function printHeadline(result: Result): void {
  const rows = result.series.map((series) => {
    if (faultOf(series)) return [series.entrant.label, 'void']
    const [ratio, target] = [ratioTo(series, result), TARGETS[series.entrant.name]]
    return [
      series.entrant.label,
      costOf(series),
      `${figure(Math.min(...costs(series)))} to ${figure(Math.max(...costs(series)))}`,
      figure(median(series.rounds.map(({ right, seconds }) => right / seconds))),
      ratio ? figure(ratio, 2) : '',
      ratio && target ? `at most ${figure(target, 2)}: ${metOrMissed(ratio <= target)}` : '',
    ]
  })
  const head = ['Contender', 'CPU a call', 'Range', 'Calls a second', 'Outrigger ÷ this', 'Target']
  printTable(`${result.scenario.label}, median of ${result.series[0]?.rounds.length} rounds`, head, rows)
  printFaults(result)
}

export function printPaths(results: Result[], entrants: Entrant[], headline?: Result): void {
  const seriesOf = ({ series }: Result, { name }: Entrant) => series.find(({ entrant }) => entrant.name === name)
  const columns = entrants.filter((entrant) => results.some((result) => seriesOf(result, entrant)))
  const cell = (result: Result, entrant: Entrant) => {
    const series = seriesOf(result, entrant)
    if (!series) return ''
    if (faultOf(series)) return 'void'
    const ratio = ratioTo(series, result)
    return costOf(series) + (ratio ? ` (${figure(ratio, 2)})` : '')
  }
  const rows = results.map((result) => [result.scenario.label, ...columns.map((entrant) => cell(result, entrant))])
  printTable('CPU a call on other paths (Outrigger ÷ this)', ['Path', ...columns.map(({ label }) => label)], rows)
  results.forEach(printFaults)

  const [refusal, live] = [oursIn(results.find(({ scenario }) => scenario.refused)), oursIn(headline)]
  if (!refusal || !live) return
  const verdict = metOrMissed(median(costs(refusal)) < median(costs(live)))
  console.log(`\nA refusal (${costOf(refusal)}) costs less than a live call (${costOf(live)}): ${verdict}`)
}
