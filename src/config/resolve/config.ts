import { createHash } from 'node:crypto'
import { fileURLToPath } from 'node:url'
import { packageFile } from '../../model/package-file.ts'
import type { Address, Config } from '../../model/settings.ts'
import type { Fault } from '../config-error.ts'
import { readDocument, readText, stopAtSyntaxErrors } from '../read/document.ts'
import type { Spot } from '../read/spot.ts'
import { Tree } from '../read/tree.ts'
import type { Surroundings } from '../read/values.ts'
import { type DependencyKeys, defaults, dependency as dependencyShape } from '../schema/dependency.ts'
import type { Shape } from '../schema/fields.ts'
import { parseAddress } from '../schema/forms.ts'
import { type RootKeys, root as rootShape } from '../schema/root.ts'
import { resolveDependency } from './dependency.ts'
import { resolveFlow } from './flow.ts'
import { checkListeners, warnOfExposure } from './listeners.ts'
import { type Layer, type Origin, Section } from './section.ts'

const MAX_ROUTES = 100_000

export interface ExplainedConfig {
  readonly config: Config
  readonly warnings: readonly Fault[]
  /** Each effective value of one route and its dependency, with where it came from. */
  originsOf(dependency: string, route: string): Origin[]
}

export function readRoot(tree: Tree, around: Surroundings, wanted?: (key: string) => boolean): Section<RootKeys> {
  const written = readDocument(tree, rootShape as Shape, around, wanted)
  return new Section([{ ...written, level: 'top' }], rootShape as Shape, around)
}

export function resolveAdmin(root: Section<RootKeys>): Pick<Config, 'admin' | 'dataDir'> {
  const admin = root.block('admin')
  return {
    admin: { listen: parseAddress(admin.get('listen')) as Address, token: admin.get('token') ?? null },
    dataDir: root.scope.files.locate(root.get('dataDir')),
  }
}

export function resolveConfig(tree: Tree, file: string | null, around: Surroundings): ExplainedConfig {
  const root = readRoot(tree, around)
  stopAtSyntaxErrors(tree, around.faults)
  root.need('dependencies', 'List the APIs that the application calls, each with a `url`')
  const [store, shutdown] = [root.block('store'), root.block('shutdown')]
  if (store.has('url')) store.need('key', 'Give every replica the same long random text, which encrypts stored calls')

  const presets = new Map<string, Layer>()
  const shared = root.block('defaults').layers.map((layer): Layer => ({ ...layer, level: 'defaults' }))
  const layers = new Map<string, Layer[]>()
  for (const { key, section } of root.blocks('dependencies')) {
    const preset = section.get('preset')
    if (preset && !presets.has(preset)) presets.set(preset, readPreset(preset, around))
    const own: Layer = { ...(section.layers[0] as Layer), level: 'dependency' }
    layers.set(key, [own, ...(preset ? [presets.get(preset) as Layer] : []), ...shared])
  }

  refuseTooManyRoutes(root, [...layers.values()].flat())

  const names = new Set([...(root.block('dependencies').layers[0]?.spot.children?.keys() ?? [])].map(String))
  const hasStore = root.has('dataDir') || store.has('url')
  const keysOf = (name: string, note?: (origin: Origin) => void) =>
    new Section<DependencyKeys>(layers.get(name) ?? [], dependencyShape as Shape, { ...around, note })
  const neighbourhood = (dependency: string) => ({ dependency, dependencies: names, hasStore })

  const everyKeys = [...layers.keys()].map((name) => keysOf(name))
  const dependencies = [...layers.keys()].map((name) => resolveDependency(keysOf(name), neighbourhood(name)))
  const flows = root.blocks('flows').map(({ key, section }) => resolveFlow(key, section, names))
  checkListeners(root, everyKeys)
  warnOfExposure(root, everyKeys)
  around.faults.throwIfAny()

  const config: Config = {
    file,
    files: [...new Set([...(file === null ? [] : [file]), ...around.files.paths])],
    hash: hashOf([root.spot(), ...[...presets.values()].map(({ spot }) => spot)]),
    listen: parseAddress(root.get('listen')) as Address,
    ...resolveAdmin(root),
    store: { url: store.get('url') ?? null, key: store.get('key') ?? null, retainMs: store.ms('retain') },
    log: { level: root.block('log').get('level') },
    shutdown: { quietMs: shutdown.ms('quiet'), graceMs: shutdown.ms('grace') },
    dependencies,
    flows,
  }
  const originsOf = (dependency: string, route: string): Origin[] => {
    const origins = new Map<string, Origin>()
    const keys = keysOf(dependency, (origin) => origins.set(origin.key, origin))
    keys.get('preset')
    resolveDependency(keys, neighbourhood(dependency), route)
    return [...origins.values()]
  }
  return { config, warnings: around.warnings.inOrder(), originsOf }
}

/** Routes in `defaults` are repeated for each dependency, so a small file can ask for very many. */
function refuseTooManyRoutes(root: Section<RootKeys>, layers: readonly Layer[]): void {
  const count = layers.reduce((sum, { values }) => sum + (Array.isArray(values.routes) ? values.routes.length : 0), 0)
  if (count <= MAX_ROUTES) return
  root.fault('dependencies', `have over ${MAX_ROUTES} routes in all. Join routes with :name and *, or split the file`)
  root.scope.faults.throwIfAny()
}

function readPreset(name: string, around: Surroundings): Layer {
  const shown = `config/presets/${name}.yaml`
  const path = fileURLToPath(packageFile(shown))
  const tree = new Tree(shown, readText(path, shown), around.faults)
  const written = readDocument(tree, defaults as Shape, around)
  stopAtSyntaxErrors(tree, around.faults)
  return { ...written, level: 'preset' }
}

/** Replicas on one host must differ in these, and no decision rests on them. */
const OWN_TO_A_REPLICA: ReadonlySet<string | number> = new Set(['listen', 'admin', 'dataDir'])

/** Made from values as they may be shown, so that no secret can be guessed from it and replicas agree on it. */
function hashOf(documents: readonly Spot[]): string {
  const blocks = documents.flatMap(({ children }) => [...(children?.values() ?? [])])
  const shared = blocks.filter(({ key }) => !OWN_TO_A_REPLICA.has(key))
  return createHash('sha256').update(shared.map(spell).join()).digest('hex').slice(0, 12)
}

function spell({ key, shown = '', children }: Spot): string {
  let text = `${String(key).length}:${key}${shown.length}:${shown}(`
  for (const child of children?.values() ?? []) text += spell(child)
  return `${text})`
}
