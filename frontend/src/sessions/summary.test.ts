import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { SessionSchema } from "../gen/sdk/pb/session_pb";
import { age, byProject } from "./summary";

test("the project with the latest session comes first", () => {
  const groups = byProject(["/b", "/a", "/b"].map((project) => create(SessionSchema, { project })));
  expect([...groups].map(([project, sessions]) => [project, sessions.length])).toEqual([
    ["/b", 2],
    ["/a", 1],
  ]);
});

test("an age is in its largest whole unit, and never negative", () => {
  expect([-5, 0.9, 59, 60, 1500].map((minutes) => age(minutes * 60_000))).toEqual([
    "now",
    "now",
    "59m",
    "1h",
    "1d",
  ]);
});
