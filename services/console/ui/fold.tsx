import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface FoldProps {
  readonly summary: ReactNode;
  /** Called only while it is open. */
  readonly children: () => ReactNode;
  readonly startsOpen?: boolean;
}

export function Fold({ summary, children, startsOpen = false }: FoldProps): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details className="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight className="chevron" />
        {summary}
      </summary>
      {isOpen && <div className="fold-body">{children()}</div>}
    </details>
  );
}
