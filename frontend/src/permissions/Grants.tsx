import { Button } from "../design/Button";
import { Exact } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import type { Grant } from "../gen/sdk/pb/permission_pb";
import { client } from "../host/client";
import { useAction } from "../host/useAction";
import type { Grantee } from "./useAllow";
import { When } from "./When";
import { words } from "./words";

type Props = { project: string; to?: Grantee; grants: Grant[]; onChange: () => void };

export function Grants({ project, to, grants, onChange }: Props) {
  const { act, problem } = useAction();
  if (grants.length === 0) return <p className="panel px-3 py-2 text-muted">Nothing has been granted.</p>;
  return (
    <>
      <ul className="panel divide-y divide-line">
        {grants.map(({ permission, session, by, time }) => {
          if (!permission) return null;
          const spelt = words(permission);
          return (
            <li key={`${spelt} ${session} ${by}`} className="flex items-center gap-3 py-2 pr-2 pl-3">
              <div className="wrap-anywhere min-w-0 flex-1 text-xs">
                <code>
                  <Exact text={spelt} />
                </code>
                <p className="text-muted">
                  By {by}
                  {time && " · "}
                  <When time={time} />
                </p>
              </div>
              <Button
                look="outline"
                aria-label={`Revoke ${spelt}`}
                onClick={() =>
                  act(() =>
                    (to?.revoke(permission) ?? client.revoke({ project, permission })).finally(onChange),
                  )
                }
              >
                Revoke
              </Button>
            </li>
          );
        })}
      </ul>
      {problem && <ProblemNotice problem={problem} />}
    </>
  );
}
