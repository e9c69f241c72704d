import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { BranchSchema, NodeSchema } from "../gen/sdk/pb/session_pb";
import { forksOf } from "./forks";

const path = (...ids: number[]) =>
  ids.map((id, i) => create(NodeSchema, { id, parent: ids[i - 1], kind: { case: "message", value: {} } }));

const branches = [
  { id: 1, tip: 4, title: "first" },
  { id: 5, from: 2, stem: 1, tip: 6, title: "beside 3" },
  { id: 7, from: 3, stem: 1, tip: 7, title: "beside 4" },
  { id: 8, from: 2, stem: 1, tip: 8 },
  { id: 9, tip: 9, title: "beside 1" },
].map((branch) => create(BranchSchema, branch));

test("each way on from a node leads to where it was last left", () => {
  expect([...forksOf(path(1, 2, 5, 6), branches)]).toEqual([
    [1, { ends: [7, 9], at: 0 }],
    [5, { ends: [7, 6], at: 1 }],
  ]);
  expect(forksOf(path(1, 2, 3, 4), branches).get(4)).toEqual({ ends: [4, 7], at: 0 });
});
