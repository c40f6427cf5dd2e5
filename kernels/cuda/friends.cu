// The kernels of api/friends.h on a GPU.
#include "cuda/stream.cuh"
#include "math/friends.h"

EACH_KERNEL(friends_route, FriendsSearch)
EACH_KERNEL(friends_keys, FriendsSearch)
EACH_KERNEL(friends_arrange, FriendsSearch)
EACH_KERNEL(friends_index, FriendsSearch)
EACH_KERNEL(friends_link, FriendsSearch)
EACH_KERNEL(friends_gather, FriendsSearch)
EACH_KERNEL(friends_label, FriendsSearch)
EACH_KERNEL(friends_relabel, FriendsSearch)
EACH_KERNEL(friends_agree, FriendsAgreement)
EACH_KERNEL(friends_list, FriendsCatalogue)
EACH_KERNEL(friends_sum, FriendsCatalogue)
EACH_KERNEL(friends_number, FriendsCatalogue)
