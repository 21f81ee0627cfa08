import { memo, type ReactNode, useState } from "react";
import type { Media } from "../../../schemas/types.ts";

/** Drawn from the bytes in the log, so nothing is fetched. Remembered, since its address is megabytes long. */
export const Picture = memo(function Picture({
  media,
  name,
}: {
  readonly media: Media;
  readonly name: string;
}): ReactNode {
  const [isBroken, setBroken] = useState(false);
  if (isBroken) return <p className="muted small">This picture is damaged, and cannot be shown.</p>;
  const source = `data:${media.mediaType};base64,${media.base64}`;
  return <img className="picture" src={source} alt={name} onError={() => setBroken(true)} />;
});
