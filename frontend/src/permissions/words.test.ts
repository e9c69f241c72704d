import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { PermissionKind, PermissionSchema } from "../gen/sdk/pb/permission_pb";
import { words } from "./words";

test.each([
  [PermissionKind.NET, "localhost:5432", "net localhost:5432"],
  [PermissionKind.NET, "*.example.com", "net '*.example.com'"],
  [PermissionKind.SOCKET, "@ssh-agent", "socket @ssh-agent"],
  [PermissionKind.READ, "/a/it's $(here)", "read '/a/it'\\''s $(here)'"],
  [PermissionKind.WRITE, "/a\n", "write '/a\n'"],
])("a permission of kind %i for %j is safe to paste into a shell", (kind, target, spelt) => {
  expect(words(create(PermissionSchema, { kind, target }))).toBe(spelt);
});
