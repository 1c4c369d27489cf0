import { readFileSync } from 'node:fs'
import { Command, Option } from 'commander'
import { ConfigError } from '../config/config-error.ts'
import { packageFile } from '../model/package-file.ts'
import { CommandError } from './command-error.ts'
import { addDemoCommands } from './demo/commands.ts'
import { addOperateCommands } from './operate/commands.ts'
import { configOption, jsonOption } from './options.ts'
import { addQueueCommands } from './queue/commands.ts'
import { withSmallHeap } from './small-heap.ts'

const { version } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'))

const FIRST_STEPS = `  outrigger serve shipping=https://api.carrier.example   one API, with no file
  outrigger init                                         a file to fill in
A running sidecar reloads its file when you save it.`

const program = new Command('outrigger')
  .description('A sidecar proxy that keeps an application working when the APIs it calls go down or slow.')
  .version(version, '-V, --version', 'print the version')
  .enablePositionalOptions()
  // Before the command's name too, so that an alias can hold it.
  .option('-c, --config <file>', 'the config file, for any command')
  .on('option:config', (file: string) => {
    process.env.OUTRIGGER_CONFIG = file
  })
  .addHelpText('after', `\nTo begin:\n${FIRST_STEPS}`)
  .showHelpAfterError('Add --help to see how it is used.')
  .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : 2))

program
  .command('serve')
  .description('run the sidecar')
  .argument('[NAME=URL...]', 'run without a file: the defaults, and last good answers for reads')
  .addOption(configOption())
  .option('--listen <address>', 'with NAME=URL: where callers connect (default: 127.0.0.1:4100)')
  .option('--admin-listen <address>', 'with NAME=URL: where metrics and the API are (default: 127.0.0.1:4101)')
  .action((pairs, options) => withSmallHeap(async () => (await import('./serve.ts')).serve(pairs, options)))

addDemoCommands(program)

program
  .command('init')
  .description('write a starter config file')
  .addOption(configOption())
  .action(async (options) => (await import('./init.ts')).init(options))

program
  .command('check')
  .description("validate the config, and show each route's longest wait and what callers get in an outage")
  .argument('[file]', 'the same as -c')
  .addOption(configOption())
  .addOption(jsonOption())
  .action(async (file, options) => (await import('./check.ts')).check({ ...options, config: file ?? options.config }))

program
  .command('explain')
  .description('show the route, effect and settings for one call, and where each value came from')
  .argument('<method>', 'like POST')
  .argument('<path>', "like /shipping/rates, or a URL with the vendor's host or a dependency's own port")
  .option(
    '-H, --header <line>',
    "a request header, like 'Name: value'; may be repeated",
    (line, lines: string[] = []) => [...lines, line],
  )
  .option('-d, --data <body>', "the request's body, or @file")
  .addOption(configOption())
  .addOption(jsonOption())
  .action(async (method, path, options) => (await import('./explain.ts')).explain(method, path, options))

addOperateCommands(program)
addQueueCommands(program)

program
  .command('report')
  .description('show the inventory, availability against each SLA, incidents and their cost, and suggested timeouts')
  .option('--since <duration>', 'how far back to look, like 7d (default: 30d, and never past store.retain)')
  .addOption(new Option('--markdown', 'print Markdown instead of text').conflicts('json'))
  .addOption(configOption())
  .addOption(jsonOption())
  .action(async (options) => (await import('./report/report.ts')).report(options))

program
  .command('dashboard')
  .description("print the dashboard's link, and open it in a browser if there is one")
  .option('--no-open', 'only print the link')
  .addOption(configOption())
  .addOption(jsonOption())
  .action(async (options) => (await import('./dashboard.ts')).dashboard(options))

try {
  await program.parseAsync()
} catch (error) {
  if (!(error instanceof ConfigError || error instanceof CommandError)) throw error
  console.error(error.message)
  process.exitCode = error instanceof CommandError ? error.exitCode : 1
}
