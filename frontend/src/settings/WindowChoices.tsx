import { useState } from "react";
import { Button } from "../design/Button";
import { Segments } from "../design/Segments";
import { platform } from "../host/client";
import { remember, useRemembered } from "../storage/remembered";
import { themes } from "./appearance";
import { Row, Rows } from "./Rows";

const sizes = [
  ["small", "Small"],
  ["", "Medium"],
  ["large", "Large"],
] as const;

const noticeStates = {
  default: "Your browser asks first.",
  denied: "Your browser blocks them.",
  granted: "On",
};

export function WindowChoices() {
  const [theme, size] = [useRemembered("theme"), useRemembered("textSize")];
  const [allowed, setAllowed] = useState(() => platform.noticeLeave?.state());
  return (
    <Rows title="Appearance" note="These are kept by this window or browser, and are in no file of yours.">
      <Row name="Theme">
        <Segments name="Theme" value={theme} choices={themes} onChoose={(one) => remember("theme", one)} />
      </Row>
      <Row name="Text size">
        <Segments
          name="Text size"
          value={size}
          choices={sizes}
          onChoose={(one) => remember("textSize", one)}
        />
      </Row>
      {allowed && (
        <Row name="Notices when a run ends or needs you" about={noticeStates[allowed]}>
          {allowed === "default" && (
            <Button look="outline" onClick={() => platform.noticeLeave?.ask().then(setAllowed)}>
              Allow notices
            </Button>
          )}
        </Row>
      )}
    </Rows>
  );
}
