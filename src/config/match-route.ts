import { BodyText } from '../model/body-text.ts'
import type { CallRequest } from '../model/http.ts'
import type { DependencySettings, RouteSettings } from '../model/settings.ts'
import { headersFit, jsonFits } from '../policy/conditions.ts'
import { PathTree } from './path-tree.ts'

type RequestHead = Pick<CallRequest, 'method' | 'path' | 'headers'>

const trees = new WeakMap<readonly RouteSettings[], PathTree>()

function treeOf(routes: readonly RouteSettings[]): PathTree {
  let tree = trees.get(routes)
  if (tree === undefined) {
    tree = new PathTree(routes.map(({ match }) => match.path))
    trees.set(routes, tree)
  }
  return tree
}

/**
 * The routes that a call may turn out to have once its body is known, in order. All but the last have a
 * condition on JSON.
 */
export function candidateRoutes({ routes }: DependencySettings, request: RequestHead): readonly RouteSettings[] {
  if (routes.length === 1) return routes
  const candidates: RouteSettings[] = []
  for (const place of treeOf(routes).fitting(request.path)) {
    const route = routes[place] as RouteSettings
    const { match } = route
    if (match.methods.length > 0 && !match.methods.includes(request.method)) continue
    if (!headersFit(match.headers, request.headers)) continue
    candidates.push(route)
    if (match.json.length === 0) break
  }
  return candidates
}

export interface Choice {
  readonly settings: RouteSettings
  /** Set if the choice depended on a body that is past a limit, and so is a guess. */
  readonly pastLimit: string | null
}

export function chooseRoute(
  candidates: readonly RouteSettings[],
  { headers, body }: Pick<CallRequest, 'headers' | 'body'>,
): Choice {
  const last = candidates[candidates.length - 1] as RouteSettings
  if (candidates.length === 1 || !Buffer.isBuffer(body)) return { settings: last, pastLimit: null }
  const text = new BodyText(headers, body)
  const settings = candidates.find((route) => jsonFits(route.match.json, text.json())) ?? last
  return { settings, pastLimit: text.pastLimit }
}

export function matchRoute(
  dependency: DependencySettings,
  request: RequestHead & Pick<CallRequest, 'body'>,
): RouteSettings {
  return chooseRoute(candidateRoutes(dependency, request), request).settings
}
