/* The kernels of api/friends.h on a CPU. */
#include "math/friends.h"
#include "cpu/kernels.h"

EACH_KERNEL(friends_route, FriendsSearch, LIGHT_GRAIN / 2)
EACH_KERNEL(friends_keys, FriendsSearch, LIGHT_GRAIN)
EACH_KERNEL(friends_arrange, FriendsSearch, LIGHT_GRAIN / 2)
EACH_KERNEL(friends_index, FriendsSearch, LIGHT_GRAIN / 4)
EACH_KERNEL(friends_link, FriendsSearch, LIGHT_GRAIN / 16)
EACH_KERNEL(friends_gather, FriendsSearch, LIGHT_GRAIN)
EACH_KERNEL(friends_label, FriendsSearch, LIGHT_GRAIN)
EACH_KERNEL(friends_relabel, FriendsSearch, LIGHT_GRAIN)
EACH_KERNEL(friends_agree, FriendsAgreement, LIGHT_GRAIN)
EACH_KERNEL(friends_list, FriendsCatalogue, LIGHT_GRAIN)
EACH_KERNEL(friends_sum, FriendsCatalogue, LIGHT_GRAIN / 16)
EACH_KERNEL(friends_number, FriendsCatalogue, LIGHT_GRAIN)
