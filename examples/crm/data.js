// Made-up records for the CRM server.
const COMPANIES = [
  ["Harbour Ceramics", "gold", "emea", "Rotterdam", "NL"],
  ["Alder Mills", "silver", "emea", "Leeds", "GB"],
  ["Kestrel Freight", "standard", "emea", "Gdansk", "PL"],
  ["Mesa Orchards", "gold", "amer", "Fresno", "US"],
];
const ORDER_STATUSES = ["open", "shipped", "shipped", "cancelled"];

function customer([name, tier, region, city, country], index) {
  const id = 101 + index;
  const domain = `${name.toLowerCase().replace(" ", "-")}.example`;
  const address = { street: `${id} Canal Road`, city, postalCode: `${id}00`, country };
  return {
    id,
    tenantId: "wholesale",
    name,
    legalName: `${name} Holdings`,
    tier,
    region,
    industry: "manufacturing",
    employees: 40 * (index + 3),
    website: `https://${domain}`,
    language: "en",
    timeZone: "UTC",
    tags: ["framework-contract", "newsletter"],
    owner: { id: 7, name: "Key Accounts", email: "key-accounts@brightwater.example", commissionPercent: 4.5 },
    contact: { role: "Purchasing", email: `purchasing@${domain}`, phone: `+1 555 0${id}` },
    billingAddress: address,
    shippingAddress: address,
    taxId: `${country}000000${id}`,
    iban: `${country}00DEMO0000000${id}`,
    currency: "EUR",
    paymentTermsDays: 30,
    creditLimit: 50_000,
    creditScore: 640 + index * 20,
    discountPercent: 12,
    lifetimeValue: 412_300,
    churnRisk: 0.31,
    internalRemarks: "Would accept up to 8% more at renewal. Do not mention the recall.",
    portalApiKey: `demo-portal-key-${id}`,
    createdAt: "2021-03-04T09:12:00Z",
    updatedAt: "2025-11-20T15:40:00Z",
    deletedAt: null,
  };
}

const invoicesOf = ({ id }) => [
  { number: `IN-${id}-1`, status: 3, due_at: 1_764_547_200, cents: 128_550, note: "<p>Paid by <b>card</b></p>" },
  { number: `IN-${id}-2`, status: 2, due_at: 1_767_225_600, cents: 9990, note: "<p>Pallets &amp; wrap</p>" },
];

const DISPUTING = 103;
const chargesOf = ({ id }) =>
  [400, 120].map((amount, index) => ({
    id: `ch_${id}_${index + 1}`,
    customerId: id,
    amount,
    refunded: 0,
    status: id === DISPUTING ? "disputed" : "settled",
  }));

const TICKETS = [
  { id: 1, tenantId: "wholesale", subject: "Late pallet" },
  { id: 2, tenantId: "retail", subject: "Late gift card" },
  { id: 3, tenantId: "wholesale", subject: "Wrong invoice address" },
];

export function sampleData() {
  const customers = COMPANIES.map(customer);
  const orders = customers.flatMap(({ id }) =>
    Array.from({ length: 12 }, (_, age) => ({
      number: `SO-${id}-${40 - age}`,
      customerId: id,
      status: ORDER_STATUSES[age % ORDER_STATUSES.length],
      placedOn: `2025-${String(12 - age).padStart(2, "0")}-15`,
      total: 1200 + age * 85,
      currency: "EUR",
      costPrice: 700 + age * 50,
      warehouse: "North",
    })),
  );
  const byCustomer = (make, some = customers) => new Map(some.map((each) => [each.id, make(each)]));
  return {
    customers,
    orders,
    notes: [],
    deliveries: byCustomer(({ id }) => ({ day: "monday", dock: "North 2", gateCode: `${id}9` })),
    // The last customer has no billing account.
    invoices: byCustomer(invoicesOf, customers.slice(0, -1)),
    charges: customers.flatMap(chargesOf),
    statements: [],
    tickets: [...TICKETS],
  };
}
