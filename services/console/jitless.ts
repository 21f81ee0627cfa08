import { z } from "zod";

// Left to itself, zod tries `new Function` as it builds a schema, which the content security policy reports.
z.config({ jitless: true });
