import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { answer, send, startVendor } from '../../support/http.ts'
import { runCli } from '../../support/sidecar.ts'
import { CHROMIUM, launch } from './chromium.ts'
import { startWatched, TOKEN, textOf, useBrowser } from './page.ts'

const config = { dependencies: { shipping: { url: 'https://carrier.example' } } }

describe('the command', () => {
  test('prints the link, and says so when there is no sidecar to link to', async () => {
    const sidecar = await startWatched(config)
    expect(await sidecar.cli('dashboard', '--no-open')).toMatchObject({ code: 0, stdout: `${sidecar.link}\n` })
    expect(JSON.parse((await sidecar.cli('dashboard', '--json')).stdout)).toEqual({ url: sidecar.link })
    await sidecar.stop()
    const { code, stdout, stderr } = await sidecar.cli('dashboard')
    expect([code, stdout]).toEqual([1, ''])
    expect(stderr).toContain('No sidecar is running')
  })

  test("leads a browser to the link with no token on the browser's command line", async () => {
    const { dir, file, link } = await startWatched(config)
    const [browser, seen] = [join(dir, 'browser.mjs'), join(dir, 'seen.json')]
    const script = `#!${process.execPath}
      import { renameSync, writeFileSync } from 'node:fs'
      const { headers } = await fetch(process.argv[2], { redirect: 'manual' })
      writeFileSync('${seen}.part', JSON.stringify([process.argv[2], headers.get('location')]))
      renameSync('${seen}.part', '${seen}')`
    writeFileSync(browser, script)
    chmodSync(browser, 0o755)
    expect((await runCli(['dashboard', '-c', file], { env: { BROWSER: browser } })).code).toBe(0)
    await expect.poll(() => existsSync(seen)).toBe(true)
    expect(JSON.parse(readFileSync(seen, 'utf8'))).toEqual([expect.not.stringContaining('0123456789'), link])

    const missing = await runCli(['dashboard', '-c', file], { env: { BROWSER: join(dir, 'none') } })
    expect(missing).toMatchObject({ code: 0, stdout: `${link}\n`, stderr: expect.stringContaining('Open it yourself') })
  })
})

describe.skipIf(!CHROMIUM)('the page', () => {
  const open = useBrowser()

  test('takes the token out of the address bar, sends it in no URL, and keeps it over a reload', async () => {
    const sidecar = await startWatched(config)
    const page = await open(sidecar.link)
    await page.row('shipping').waitFor()
    expect(page.url()).toBe(`${sidecar.adminUrl}/`)
    await page.reload()
    await page.row('shipping').waitFor()
    expect(page.requested.map((url) => url.split('#')[0]).join()).not.toContain('0123456789')
    expect(await page.content()).not.toContain('0123456789')
  })

  test('says when the token is missing or wrong, and takes a token or a link', async () => {
    const sidecar = await startWatched(config)
    const page = await open(sidecar.adminUrl)
    await textOf(page.locator('h1')).toContain('needs the admin token')
    expect(await page.getByRole('alert').count()).toBe(0)
    for (const given of [` ${TOKEN} `, sidecar.link]) {
      await page.goto(`${sidecar.adminUrl}/#token=wrong`)
      await textOf(page.getByRole('alert')).toContain('refused this token')
      expect(await page.row('shipping').count()).toBe(0)
      await page.getByLabel('Token or link').fill(given)
      await page.keyboard.press('Enter')
      await page.row('shipping').waitFor()
    }
  })

  test('has a strict content policy, and cannot be framed', async () => {
    const sidecar = await startWatched(config)
    const { headers } = await send(sidecar.adminUrl, '/')
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'.*require-trusted-types-for 'script'/)
    expect(headers['content-security-policy']).not.toContain('unsafe')

    const site = await startVendor(
      answer(200, `<iframe src="${sidecar.link}"></iframe>`, { 'Content-Type': 'text/html' }),
    )
    const browser = await launch()
    onTestFinished(() => browser.close())
    const page = await browser.newPage()
    const refusal = page.waitForEvent('console', (message) => message.text().includes('frame-ancestors'))
    await page.goto(site.url)
    await refusal
    expect(
      page
        .frames()
        .map((frame) => frame.url())
        .join(),
    ).not.toContain(sidecar.adminUrl)
  })

  test('says when the sidecar is unreachable and how old the figures are, and recovers by itself', async () => {
    const sidecar = await startWatched(config)
    const page = await open(sidecar.link)
    await page.row('shipping').waitFor()

    sidecar.child.kill('SIGSTOP')
    await textOf(page.locator('.staleness')).toMatch(/is unreachable\. No answer came.*What you see is from .* ago/)
    await expect.poll(() => page.title()).toBe('Unreachable · Outrigger')
    sidecar.child.kill('SIGCONT')
    await page.locator('.staleness').waitFor({ state: 'detached' })

    await sidecar.stop('SIGKILL')
    await textOf(page.locator('.staleness')).toContain('The connection failed')
    await page.button('Disable shipping').click()
    await page.question.getByRole('button', { name: 'Disable shipping' }).click()
    await textOf(page.question.getByRole('alert')).toContain('look before you try again')
    await page.keyboard.press('Escape')

    const admin = { token: TOKEN, listen: `127.0.0.1:${sidecar.adminPort}` }
    await startWatched({ admin, dependencies: { tax: { url: 'https://tax.example' } } })
    await page.row('tax').waitFor()
    expect(await page.locator('.staleness').count()).toBe(0)
    await expect.poll(() => page.locator('.events li').count()).toBe(1)
  })
})
