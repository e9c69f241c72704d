import { useState } from "react";
import { Button } from "../design/Button";
import { Confirmation } from "../design/Confirmation";
import { Exact } from "../design/Exact";
import { ProblemNotice } from "../design/Notice";
import type { Permission } from "../gen/sdk/pb/permission_pb";
import { client } from "../host/client";
import { useAction } from "../host/useAction";
import { useShownFolder } from "../projects/project";
import { scopeName } from "./words";

type Answer = { meaning: string; unconfirmed: boolean; permission?: Permission };

/** One who has grants of its own, apart from the project's. */
export type Grantee = {
  name: string;
  allow: (request: { permission?: Permission; confirmed: boolean }) => Promise<Answer>;
  revoke: (permission: Permission) => Promise<unknown>;
};

/** Grants a permission to a session, or to the project if that is "". `followUp` is the second step, or the failure. */
export function useAllow(onAllowed: (session: string) => void, to?: Grantee) {
  const project = useShownFolder();
  const { act, busy, problem } = useAction();
  const [held, hold] = useState<{ response: Answer; session: string }>();

  function allow(permission: Permission | undefined, session: string, confirmed = false) {
    if (busy) return;
    hold(undefined);
    act(async () => {
      const response = await (to?.allow({ permission, confirmed }) ??
        client.allow({ project, session, permission, confirmed }));
      if (response.unconfirmed) hold({ response: { permission, ...response }, session });
      else onAllowed(session);
    });
  }

  const followUp = held ? (
    <Confirmation
      title="This opens more than it may seem to"
      actions={
        <>
          <Button look="outline" onClick={() => hold(undefined)}>
            Don't allow
          </Button>
          <Button look="outline" onClick={() => allow(held.response.permission, held.session, true)}>
            Allow anyway for {to?.name ?? scopeName(held.session)}
          </Button>
        </>
      }
    >
      <p>
        <Exact text={held.response.meaning} />
      </p>
    </Confirmation>
  ) : (
    problem && <ProblemNotice problem={problem} />
  );
  return { allow, followUp };
}
