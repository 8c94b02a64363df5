"""Texts that plain Markdown would change, and that must be shown as they are."""

AS_TYPED = [
    "5*1400 + 3*900",
    "(5+2)*(1400 €)*1.19 and 5 Tage*1400€*2, 2**10 + 3**2",
    "5 *1400 + 3* 900",
    "Kund*innen und Partner*innen",
    "3. Mai\n17. Juni",
    "1. Mai\n\n1. Juni",
    "03. Mai\n04. Mai",
    "2026. That is the year.",
    "17.\n3.",
    "1400\n+ 900\n- 500\n= 1800",
    "> 50 users\n\n>= 5 days",
    "It costs 1400[^1] or 900[2].\n\n[^1]: netto\n\n[2]: https://example.org/prices",
]
