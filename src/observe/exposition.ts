/**
 * A scrape's text. Ten thousand routes make tens of megabytes, so it comes in pieces, and calls go on in between.
 * prom-client would build it whole, and spell out a histogram's labels anew for each bucket.
 */
import { setImmediate as letCallsRun } from 'node:timers/promises'
import type { Registry } from 'prom-client'
import type { Series } from './metric-family.ts'

const PIECE_BYTES = 64 * 1024

interface Family {
  readonly name: string
  readonly help: string
  readonly type: string
  readonly values: Iterable<Series>
}

export async function* exposition(registry: Registry): AsyncIterable<string> {
  let text = ''
  // These are metrics, although prom-client's types say that they are only descriptions.
  for (const metric of registry.getMetricsAsArray() as unknown as { get(): Family | Promise<Family> }[]) {
    const { name, help, type, values } = await metric.get()
    text += `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`
    let last: Series['labels'] | null = null
    let pairs = ''
    for (const { metricName = name, labels, le, value } of values) {
      if (labels !== last) pairs = pairsOf(labels)
      last = labels
      const all = le === undefined ? pairs : `${pairs},le="${le}"`
      text += `${metricName}${all && `{${all}}`} ${value}\n`
      if (text.length < PIECE_BYTES) continue
      yield text
      text = ''
      await letCallsRun()
    }
  }
  yield text
}

function pairsOf(labels: Series['labels']): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${String(value).replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`)
    .join()
}
