import { expect, test } from "vitest";
import { linkedPlace, namedPlace } from "./place";

test.each([
  ["sum.sh", "sum.sh", undefined],
  ["src/a.ts:3:14", "src/a.ts", 3],
  ["src/a.ts:3-9", "src/a.ts", 3],
  ["app/[id]/page.tsx#L3-L9", "app/[id]/page.tsx", 3],
  ["/p/bin/run:7", "bin/run", 7],
  ["Makefile:12", "Makefile", 12],
])("%s names a file", (text, path, line) => {
  expect(namedPlace("/p", text)).toEqual({ path, line });
  expect(linkedPlace("/p", text)).toEqual({ path, line });
});

test.each(["console.log", "example.com:80", "net/http", "sh test.sh", "*.go", ".ts", "a ? b.c : 1"])(
  "%s is only code",
  (code) => expect(namedPlace("/p", code)).toBeUndefined(),
);

test.each([
  "/pp/a.go",
  "../a.go",
  "/p/%2e%2e/a.go",
  "~/a.go",
  "//host/a.go",
  "mailto:a",
  "tel:1",
  "#top",
  "%",
])("a link to %s leads nowhere", (href) => expect(linkedPlace("/p", href)).toBeUndefined());

test("a link's path is decoded", () => {
  expect(linkedPlace("/p", "file:///p/my%20notes#intro")?.path).toBe("my notes");
});
