/**
 * The text of a `sitecustomize.py`, which Python runs at its start. An environment may lie anywhere, and only Python
 * knows which one a command uses, so this is where its editable installs are led from the originals to the copy.
 */
export const siteCustomize = (moves: readonly (readonly [from: string, to: string])[]): string => `# coding: utf-8
def lead_to_copy(moves):
    import os, site, sys

    def is_inside(folder, path):
        return (path + os.sep).startswith(folder + os.sep)

    kept = [os.path.realpath(sys.prefix), os.path.realpath(sys.base_prefix)]

    def moved(path):
        real = os.path.realpath(path)
        for old, new in moves:
            if is_inside(new, real):
                break
            # The environment that is running stays where it is.
            if is_inside(old, real) and not any(is_inside(old, each) and is_inside(each, real) for each in kept):
                return new + real[len(old):]
        return path

    # Python has passed over the lines that name a folder which the sandbox hides.
    for folder in [each for each in sys.path if each.endswith("-packages") and os.path.isdir(each)]:
        for name in sorted(each for each in os.listdir(folder) if each.endswith(".pth")):
            try:
                with open(os.path.join(folder, name), "rb") as file:
                    lines = os.fsdecode(file.read()).splitlines()
            except OSError:
                continue
            for line in lines:
                path = os.path.join(folder, line.rstrip())
                if line.startswith((os.sep, "..")) and path not in sys.path and moved(path) != path:
                    sys.path.append(path)
    here = os.path.dirname(__file__)
    sys.path[:] = [moved(path) for path in sys.path if path != here]

    # Setuptools may install a finder in place of a line.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: moved(path) for package, path in mapping.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)

    # This file has taken the place of the environment's own.
    own = sys.modules.pop("sitecustomize")
    try:
        site.execsitecustomize()
    finally:
        sys.modules.setdefault("sitecustomize", own)


if __import__("sys").version_info[0] >= 3:
    lead_to_copy(${JSON.stringify(moves)})
`;
