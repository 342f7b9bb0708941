import * as z from 'zod';

export const MOST_PRICE_PER_KWH = 1e6;
/** Well above a grid that burns only lignite. */
export const MOST_CO2_GRAMS_PER_KWH = 2000;
export const CURRENCY = /^[\p{L}\p{Sc}]{1,8}$/u;

export const reportSchema = z.strictObject({
  pricePerKwh: z
    .number()
    .nonnegative()
    .max(MOST_PRICE_PER_KWH)
    .optional()
    .describe('What you pay for a kWh. Without it `wattmesh report` gives no cost.'),
  currency: z
    .string()
    .regex(CURRENCY, 'expected a code or a sign, such as EUR or $')
    .optional()
    .describe('The currency of that price, such as `EUR`.'),
  co2GramsPerKwh: z
    .number()
    .nonnegative()
    .max(MOST_CO2_GRAMS_PER_KWH)
    .optional()
    .describe('The grams of CO2 that a kWh of your electricity emits. Without it `wattmesh report` gives no CO2.'),
});

export type Factors = z.output<typeof reportSchema>;
