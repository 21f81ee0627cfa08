import { CircleAlert, LoaderCircle, type LucideIcon } from "lucide-react";
import { Component, type ReactNode } from "react";
import { messageOf } from "../../../schemas/errors.ts";
import type { Resource } from "../api/use-resource.ts";

interface EmptyProps {
  readonly icon: LucideIcon;
  readonly title: string;
  readonly children?: ReactNode;
}

export function Empty({ icon: Icon, title, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ what }: { readonly what: string }): ReactNode {
  return (
    <div className="loading" role="status">
      <LoaderCircle className="spinning" /> Loading {what}…
    </div>
  );
}

export function Problem({ text }: { readonly text: string | undefined }): ReactNode {
  if (text === undefined) return null;
  return (
    <p className="problem" data-tone="bad" role="alert">
      <CircleAlert />
      <span className="plain-text">{text}</span>
    </p>
  );
}

interface LoadedProps<Value> {
  readonly resource: Resource<Value>;
  readonly what: string;
  readonly children: (value: Value) => ReactNode;
}

/** Shows a resource, or why it is not there. What was loaded earlier stays in view below an error. */
export function Loaded<Value>({ resource: { value, error, reload }, what, children }: LoadedProps<Value>): ReactNode {
  if (value !== undefined) {
    return (
      <>
        <Problem text={error} />
        {children(value)}
      </>
    );
  }
  if (error === undefined) return <Loading what={what} />;
  return (
    <Empty icon={CircleAlert} title={`Could not load ${what}`}>
      <p role="alert">{error}</p>
      <button type="button" className="button" onClick={reload}>
        Try again
      </button>
    </Empty>
  );
}

interface BoundaryProps {
  readonly children: ReactNode;
  readonly fallback?: ReactNode;
}

/** Keeps a fault in one part of the page from blanking the rest. */
export class Boundary extends Component<BoundaryProps, { readonly error?: string }> {
  override state: { readonly error?: string } = {};

  static getDerivedStateFromError(error: unknown): { readonly error: string } {
    return { error: messageOf(error) };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (error === undefined) return this.props.children;
    return this.props.fallback ?? <Problem text={`This part of the page failed: ${error}. Reload to try again.`} />;
  }
}
