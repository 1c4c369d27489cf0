import { Gauge, Histogram, Registry } from 'prom-client'
import { expect, test } from 'vitest'
import { exposition } from '../../src/observe/exposition.ts'
import { addFamily } from '../../src/observe/metric-family.ts'

test.each([
  [0, 1],
  [1000, 1],
  [5000, 3],
])("%d series come in %d pieces, which add up to prom-client's own text", async (count, wanted) => {
  const registry = new Registry()
  const series = Array.from({ length: count }, (_, n) => ({ labels: { route: `"\\${n}\n"` }, value: n }))
  addFamily(registry, 'many_total', 'counter', 'Many.', () => series)
  new Gauge({ name: 'one', help: 'One.', registers: [registry] }).set(1)
  new Histogram({ name: 'waits', help: 'Waits.', buckets: [1], registers: [registry] }).observe(0.5)
  const pieces = []
  for await (const piece of exposition(registry)) pieces.push(piece)
  expect(pieces).toHaveLength(wanted)
  expect(pieces.join('')).toBe((await registry.metrics()).replaceAll('\n\n', '\n'))
})
