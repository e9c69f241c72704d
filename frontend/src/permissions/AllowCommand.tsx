import { CopyButton } from "../design/CopyButton";
import { ExactBlock } from "../design/Exact";
import type { Permission } from "../gen/sdk/pb/permission_pb";
import { words } from "./words";

export function AllowCommand({ permission }: { permission: Permission }) {
  const command = `skep allow ${words(permission)}`;
  return (
    <div className="panel flex items-center justify-between pr-1">
      <ExactBlock text={command} />
      <CopyButton text={command} label="Copy command" />
    </div>
  );
}
