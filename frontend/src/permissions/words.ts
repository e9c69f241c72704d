import { type Permission, PermissionKind } from "../gen/sdk/pb/permission_pb";

export const kindName = (kind: PermissionKind) => PermissionKind[kind]?.toLowerCase() ?? "unknown";

/** A permission as the arguments of `skep allow`. It must match Words in host/grant. */
export function words({ kind, target }: Permission): string {
  const quoted = /^[\w@%+=:,./-]+$/.test(target) ? target : `'${target.replaceAll("'", "'\\''")}'`;
  return `${kindName(kind)} ${quoted}`;
}

/** Whom a grant is for, given its session. */
export const scopeName = (session: string) => (session ? "this session" : "this project");
