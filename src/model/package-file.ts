/** A file of Outrigger's own, by its path from the package's root. That is two folders up, from here and from `dist`. */
export function packageFile(path: string): URL {
  return new URL(`../../${path}`, import.meta.url)
}
