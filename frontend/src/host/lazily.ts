/** Stands in for an object, which is made when it is first read. */
export function lazily<T extends object>(make: () => T): T {
  let made: T | undefined;
  const real = () => (made ??= make());
  return new Proxy({} as T, { get: (_, key) => Reflect.get(real(), key), has: (_, key) => key in real() });
}
