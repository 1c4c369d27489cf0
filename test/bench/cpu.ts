// What Outrigger costs, beside its peers. Needs Linux, two cores and wrk.
//
// CPU a call: a contender has one core, and wrk and the dependency share another. After a warm-up the contenders take
// the load in turn, round after round. A figure is the kernel's count of the contender's CPU time over the calls that it
// answered, and a ratio is the median of the rounds' ratios. wrk checks every status and body, and one wrong answer
// voids the figure. Outrigger runs every default policy and its metrics, the cockatiel stack the same policy, and the
// rest only forward. Every peer keeps its connections to the dependency and has its access log off.
//
// Footprint: added latency, start-up, idle memory, and Outrigger's scrape, reload and commands; see footprint/.
//
// It exits with 1 if an answer was wrong or a command failed. A missed target is only marked.
import { resolve } from 'node:path'
import { CONTENDERS, describeVersions, type Entrant, findEntrants } from './contenders/entrants.ts'
import { moveToLoadCore } from './cpu/cores.ts'
import { faultOf, printHeadline, printPaths, type Result } from './cpu/report.ts'
import { runRounds, withTrack } from './cpu/rounds.ts'
import { HEADLINE, PATHS, type Scenario } from './cpu/scenarios.ts'
import { printAddedLatency } from './footprint/latency.ts'
import { printOperations } from './footprint/operations.ts'
import { printStartUp } from './footprint/start-up.ts'
import { benchCommand, listOption, wholeNumber } from './harness/flags.ts'
import { describeMachine } from './harness/markdown.ts'

const namesOf = (list: { name: string }[]) => list.map(({ name }) => name)
const USUAL_SCENARIOS = [HEADLINE.name, 'latency', 'start-up', 'operations']
const USUAL_CONTENDERS = namesOf(CONTENDERS).filter((name) => name !== 'bare')

const command = benchCommand('npm run bench --')
  .addOption(listOption('--scenarios <names>', [...USUAL_SCENARIOS, ...namesOf(PATHS)], USUAL_SCENARIOS))
  .addOption(listOption('--contenders <names>', namesOf(CONTENDERS), USUAL_CONTENDERS))
  .option('--rounds <count>', 'measured rounds (default: 7 for the headline, 15 for latency, else 3)', wholeNumber)
  .option('--profile <folder>', 'have Outrigger write SCENARIO.cpuprofile there, which slows it')
  .addHelpText('after', `\nFrom ${PATHS[0].name} on, a scenario runs beside two peers unless --contenders is given.`)
  .parse()
const flags = command.opts()
const chosen = (name: string) => flags.scenarios.includes(name)
const rounds = flags.rounds ?? 3

const entrants = findEntrants(flags.contenders, flags.node)
const outrigger = entrants.find(({ name }) => name === 'outrigger')
moveToLoadCore()
console.log(`${describeMachine()}; ${describeVersions(entrants)}.`)

function entrantsFor(scenario: Scenario): Entrant[] {
  const allPeers = scenario === HEADLINE || command.getOptionValueSource('contenders') === 'cli'
  const peers = allPeers ? scenario.peers : scenario.peers.slice(0, 2)
  const profiling = flags.profile
    ? ['--cpu-prof', `--cpu-prof-dir=${resolve(flags.profile)}`, `--cpu-prof-name=${scenario.name}.cpuprofile`]
    : []
  return entrants.flatMap((entrant) => {
    if (entrant === outrigger) return [{ ...entrant, flags: profiling }]
    return peers.includes(entrant.name) ? [entrant] : []
  })
}

let headline: Result | undefined
if (chosen(HEADLINE.name) || chosen('latency')) {
  await withTrack(HEADLINE, entrantsFor(HEADLINE), async (track) => {
    if (chosen(HEADLINE.name)) {
      headline = await runRounds(track, flags.rounds ?? 7)
      printHeadline(headline)
    }
    if (chosen('latency')) await printAddedLatency(track, flags.rounds ?? 15)
  })
}
if (chosen('start-up')) await printStartUp(entrants, rounds)
if (chosen('operations') && outrigger) await printOperations(outrigger, rounds)

const paths: Result[] = []
for (const scenario of PATHS.filter(({ name }) => chosen(name))) {
  console.error(`Running ${scenario.name}`)
  paths.push(await withTrack(scenario, entrantsFor(scenario), (track) => runRounds(track, rounds)))
}
if (paths.length > 0) printPaths(paths, entrants, headline)
if ([headline, ...paths].some((result) => result?.series.some(faultOf))) process.exitCode = 1
