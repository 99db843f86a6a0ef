// SPDX-License-Identifier: GPL-2.0
/* Which processors have which errata. */
#include "pt/processor.h"

#define BROADWELL ERRATUM_BDM64
#define SKYLAKE (ERRATUM_SKD007 | ERRATUM_SKD022 | ERRATUM_SKL014 | ERRATUM_SKL168)
#define ICE_LAKE (ERRATUM_SKD022 | ERRATUM_SKL014)
#define XEON (ICE_LAKE | ERRATUM_SKZ84)
#define ATOM 0

/*
 * Every model that is not listed, from Alder Lake and Sapphire Rapids on.  The clients
 * lack SKZ84, but its workaround acts only on a packet that is otherwise damage.
 */
#define RECENT (ERRATUM_SKD022 | ERRATUM_SKZ84)

/* The models of family 6. */
static const struct {
	u32 errata;
	u8 models[10];
} generations[] = {
	{ BROADWELL, { 0x3d, 0x47, 0x4f, 0x56 } },
	/* With Kaby Lake, Coffee Lake and Comet Lake. */
	{ SKYLAKE, { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 } },
	/* With Cannon Lake, Tiger Lake and Rocket Lake. */
	{ ICE_LAKE, { 0x66, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7, 0xa8 } },
	/* The servers from Skylake to Ice Lake. */
	{ XEON, { 0x55, 0x6a, 0x6c } },
	/* From Goldmont to Darkmont. */
	{ ATOM, { 0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c, 0xaf, 0xb6, 0xdd } },
};

u32 processor_errata(unsigned int family, unsigned int model)
{
	if (!family)
		return 0;
	for (size_t i = 0; family == 6 && model && i < ARRAY_SIZE(generations); i++)
		if (memchr(generations[i].models, (int)model, sizeof(generations[i].models)))
			return generations[i].errata;
	return RECENT;
}
