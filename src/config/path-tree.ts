/** Path patterns by segment, so that finding those that fit a call does not take longer with every route. */
import { fitsPattern } from '../policy/conditions.ts'
import { pathSegments } from './path-segments.ts'

class Branch {
  exact: Map<string, Branch> | null = null
  /** By a pattern with a `*` in it. A `:name` is `*` here. */
  loose: Map<string, Branch> | null = null
  /** The patterns that end here. */
  closed: number[] | null = null
  /** Those that take whatever follows. */
  open: number[] | null = null

  grow(part: string): Branch {
    const key = part.startsWith(':') ? '*' : part
    const kind = key.includes('*') ? 'loose' : 'exact'
    const branch = this[kind]?.get(key) ?? new Branch()
    this[kind] = (this[kind] ?? new Map<string, Branch>()).set(key, branch)
    return branch
  }
}

export class PathTree {
  private readonly root = new Branch()

  /** A null pattern fits every path. */
  constructor(patterns: readonly (string | null)[]) {
    for (const [place, pattern] of patterns.entries()) {
      const parts = pathSegments(pattern ?? '*')
      const kind = parts.at(-1) === '*' ? 'open' : 'closed'
      if (kind === 'open') parts.pop()
      const tip = parts.reduce((branch, part) => branch.grow(part), this.root)
      tip[kind] ??= []
      tip[kind].push(place)
    }
  }

  /** The places of the patterns that fit, in order. */
  fitting(path: string): number[] {
    const places: number[] = []
    const segments = pathSegments(path)
    let level = [this.root]
    for (let depth = 0; level.length > 0; depth++) {
      const segment = segments[depth]
      const next: Branch[] = []
      for (const { exact, loose, closed, open } of level) {
        for (const place of open ?? []) places.push(place)
        if (segment === undefined) {
          for (const place of closed ?? []) places.push(place)
          continue
        }
        const same = exact?.get(segment)
        if (same !== undefined) next.push(same)
        for (const [pattern, branch] of loose ?? []) if (fitsPattern(segment, pattern)) next.push(branch)
      }
      level = next
    }
    return places.sort((a, b) => a - b)
  }
}
