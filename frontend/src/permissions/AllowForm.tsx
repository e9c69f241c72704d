import { create } from "@bufbuild/protobuf";
import { useState } from "react";
import { Button } from "../design/Button";
import { Select } from "../design/Select";
import { PermissionKind, PermissionSchema } from "../gen/sdk/pb/permission_pb";
import { type Grantee, useAllow } from "./useAllow";
import { kindName, scopeName } from "./words";

const hints = new Map([
  [PermissionKind.READ, "A file or folder, such as ~/notes"],
  [PermissionKind.WRITE, "A file or folder, such as ../shared"],
  [PermissionKind.NET, "example.com, localhost:5432 or @npm"],
  [PermissionKind.ENV, "A variable's name, such as NPM_TOKEN"],
  [PermissionKind.SOCKET, "A socket's path, or @ssh-agent"],
  [PermissionKind.DEVICE, "A path in /dev, or @gpu"],
]);

type Props = {
  /** Says whom it grants to. */ label?: string;
  session: string;
  to?: Grantee;
  onChange: () => void;
};

export function AllowForm({ label, session, to, onChange }: Props) {
  const [kind, setKind] = useState(PermissionKind.READ);
  const [target, setTarget] = useState("");
  const [scope, setScope] = useState("");
  const { allow, followUp } = useAllow(() => {
    setTarget("");
    onChange();
  }, to);
  // A server's variables are those that its entry names.
  const kinds = [...hints.keys()].filter((one) => !to || one !== PermissionKind.ENV);
  return (
    <>
      <form
        aria-label={label}
        className="flex gap-1.5"
        onSubmit={(event) => {
          event.preventDefault();
          allow(create(PermissionSchema, { kind, target: target.trim() }), scope);
        }}
      >
        {label && <span className="max-w-40 shrink-0 truncate px-1 text-muted leading-7">{label}</span>}
        <Select aria-label="Kind" value={kind} onChange={(event) => setKind(Number(event.target.value))}>
          {kinds.map((value) => (
            <option key={value} value={value}>
              {kindName(value)}
            </option>
          ))}
        </Select>
        <input
          aria-label="What to allow"
          spellCheck={false}
          placeholder={hints.get(kind)}
          value={target}
          onChange={(event) => setTarget(event.target.value)}
          className="h-7 min-w-0 flex-1 rounded-lg border border-edge px-2.5 font-mono text-xs placeholder:font-sans placeholder:text-muted"
        />
        {session && (
          <Select aria-label="For" value={scope} onChange={(event) => setScope(event.target.value)}>
            {["", session].map((value) => (
              <option key={value} value={value}>
                for {scopeName(value)}
              </option>
            ))}
          </Select>
        )}
        <Button type="submit" look="primary" disabled={!target.trim()}>
          Allow
        </Button>
      </form>
      {followUp}
    </>
  );
}
