-- A forum, in the style of mysqldump.
/*!40101 SET NAMES utf8mb4 */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;

DROP TABLE IF EXISTS `boards`;
CREATE TABLE `boards` (
  `id` tinyint(3) unsigned NOT NULL AUTO_INCREMENT,
  `title` varchar(12) NOT NULL COMMENT 'it\'s; short',
  `digest` binary(16) NOT NULL UNIQUE,
  `pinned_id` int(10) unsigned DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `title` (`title`),
  CONSTRAINT `pinned` FOREIGN KEY (`pinned_id`) REFERENCES `posts` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE `members` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `email` varchar(191) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
  `role` enum('reader','back\\slash','o''clock') NOT NULL,
  `flags` set('a','b') DEFAULT NULL,
  `is_active` tinyint(1) NOT NULL DEFAULT 1,
  `born` year(4) NOT NULL,
  `avatar` blob,
  `digest` binary(16) NOT NULL UNIQUE,
  `profile` longtext CHECK (json_valid(`profile`)),
  `created_at` timestamp NOT NULL DEFAULT current_timestamp(),
  `updated_at` datetime(6) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `email` (`email`(60))
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4;

CREATE TABLE `posts` (
  `id` int(10) unsigned NOT NULL AUTO_INCREMENT,
  `board_id` tinyint(3) unsigned NOT NULL,
  `member_id` bigint(20) NOT NULL,
  `reply_to` int(10) unsigned DEFAULT NULL,
  `score` decimal(3,1) NOT NULL CHECK (`score` between 1 and 5),
  `twice` decimal(4,1) GENERATED ALWAYS AS (`score` * 2) VIRTUAL,
  PRIMARY KEY (`id`),
  KEY `by_board` (`board_id`),
  CONSTRAINT `board` FOREIGN KEY (`board_id`) REFERENCES `boards` (`id`),
  CONSTRAINT `member` FOREIGN KEY (`member_id`) REFERENCES `members` (`id`),
  CONSTRAINT `reply` FOREIGN KEY (`reply_to`) REFERENCES `posts` (`id`)
) ENGINE=InnoDB;

CREATE TABLE `likes` (
  `post_id` int(10) unsigned NOT NULL,
  `member_id` bigint(20) NOT NULL,
  PRIMARY KEY (`post_id`,`member_id`),
  FOREIGN KEY (`post_id`) REFERENCES `posts` (`id`),
  FOREIGN KEY (`member_id`) REFERENCES `members` (`id`)
) ENGINE=InnoDB;
CREATE TABLE `notes` (`id` int NOT NULL AUTO_INCREMENT PRIMARY KEY, `body` varchar(20) NOT NULL DEFAULT '');

DELIMITER ;;
CREATE PROCEDURE tidy() BEGIN DELETE FROM likes; DELETE FROM posts; END ;;
DELIMITER ;
