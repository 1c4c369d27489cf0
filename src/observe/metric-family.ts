import type { Metric, Registry } from 'prom-client'

export interface Series {
  readonly labels: Readonly<Record<string, string | number>>
  readonly value: number
  /** For the parts of a histogram or summary. */
  readonly metricName?: string
  /** A bucket's bound. It stands apart so that the buckets of a histogram can share their `labels`. */
  readonly le?: string
}

/**
 * Registers a metric whose series are read at scrape time. prom-client's own classes build a label key on
 * every update, which is too dear for each call; its registry needs only this shape.
 */
export function addFamily(
  registry: Registry,
  name: string,
  type: 'counter' | 'gauge' | 'histogram' | 'summary',
  help: string,
  read: () => Iterable<Series>,
): void {
  const family = { name, get: () => ({ name, help, type, values: read() }) }
  registry.registerMetric(family as unknown as Metric)
}
