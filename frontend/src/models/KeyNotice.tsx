import { Button } from "../design/Button";
import { ProblemNotice } from "../design/Notice";
import { ErrorKind, type Error as Problem } from "../gen/sdk/pb/message_pb";
import { showSettings } from "../settings/offer";
import { providerOf } from "./groups";
import { AddKeyButton } from "./KeyDialog";
import { useModels } from "./store";

type Props = { problem: Problem; model?: string };

/** The ways to mend a problem, if it is the key of `model`. */
export function KeyWays({ problem, model = "" }: Props) {
  const provider = useModels(({ catalog }) =>
    catalog?.providers.find(({ name }) => name === providerOf(model)),
  );
  if (problem.kind !== ErrorKind.AUTH) return null;
  return (
    <div className="flex flex-wrap justify-end gap-1">
      {provider && !provider.discovered && (
        <AddKeyButton provider={provider.name}>
          {provider.signIn ? "Sign in or set a key…" : "Set a key…"}
        </AddKeyButton>
      )}
      <Button aria-haspopup="dialog" onClick={showSettings}>
        Open Settings
      </Button>
    </div>
  );
}

export function KeyNotice(props: Props) {
  return <ProblemNotice problem={props.problem} action={<KeyWays {...props} />} />;
}
